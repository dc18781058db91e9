"""`copair review`: a change is prepared in the foreground, then reviewed and checked as a job."""
