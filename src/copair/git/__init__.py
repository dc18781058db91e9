"""Snapshots, changes and frozen checkouts. Nothing here depends on how the user likes git to look."""
