"""The review of a session's change, commits or plan, before the session goes on."""
