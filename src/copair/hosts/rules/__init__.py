"""Rule sets, which reach a session only when it asks for them."""
