"""`copair plan` and `copair build`: one agent writes, the other challenges, and a person approves."""
