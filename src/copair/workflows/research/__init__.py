"""`copair search`, `copair research` and `copair cite`."""
