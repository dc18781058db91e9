"""What every other package builds on: errors, text, records, secrets, the project and processes."""
