"""All of the board's SQL. Apart from `sqlite`, `postgres` and `foreign`, it keeps to what both databases share."""
