"""Works out what a review reads: the change, how each file of it is shown, and what is taken from its base."""
