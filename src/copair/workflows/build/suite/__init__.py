"""Tests the tests: runs the old ones on the new code, and the new ones on the old code."""
