"""Settings: their shape, their shipped defaults, and the layers that override them."""
