"""`copair dashboard`: a read-only, live page of boards and jobs."""
