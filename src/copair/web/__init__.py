"""What copair itself asks of the network: cited pages and their quotes, jev, and GitHub."""
