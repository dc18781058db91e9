"""`copair roast`: the other agent attacks the reasoning in a plan, in finished work or in an open question."""
