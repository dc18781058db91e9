"""`copair guard on --commits`: git's hook queues each commit, and a process in the background starts the reviews."""
