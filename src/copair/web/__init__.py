"""Fetching a page that a model chose, and looking for a quote in it."""
