"""Jobs: workflows that are recorded step by step, so that they can be followed, stopped and resumed."""
