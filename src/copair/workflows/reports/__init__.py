"""What is said of a job's result, as plain text. The command line and the dashboard both show it."""
