"""`copair work`: builds of the board's tasks, side by side, onto one branch."""
