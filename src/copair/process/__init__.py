"""Child processes and locks. The keeper starts once a turn, so this file imports nothing."""
