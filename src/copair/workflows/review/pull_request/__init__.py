"""Reviews a GitHub pull request, and posts the result to it."""
