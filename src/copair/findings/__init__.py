"""A claimed fault, the check of its quote, and the verdict that follows from it."""
