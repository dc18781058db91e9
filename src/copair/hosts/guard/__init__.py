"""The review of a session's change, or of its plan, before the session goes on."""
