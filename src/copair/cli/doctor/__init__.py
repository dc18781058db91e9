"""`copair doctor`: checks of the set-up, of the fences and of the project's own checks."""
