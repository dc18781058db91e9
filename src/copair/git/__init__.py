"""Snapshots, diffs, merges and frozen checkouts. None depends on the user's display settings for git."""
