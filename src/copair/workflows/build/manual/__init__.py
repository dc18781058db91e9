"""`--implementer manual`: the user writes the code, or a session of their own does."""
