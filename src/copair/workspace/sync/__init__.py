"""Makes one folder a relocated copy of another, and keeps it so at the cost of a stat for each file."""
