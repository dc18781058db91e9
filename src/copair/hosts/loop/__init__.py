"""The loop that keeps a host's session working under a law."""
