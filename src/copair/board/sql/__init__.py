"""All of the board's SQL. Apart from `connection` and `foreign`, it keeps to what SQLite and PostgreSQL share."""
