"""The one sandbox in which every command of a model's, and every check, runs."""
