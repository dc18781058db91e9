"""jev, the optional judge. A job never depends on it."""
