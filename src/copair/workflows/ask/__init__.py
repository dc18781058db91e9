"""`copair ask`: a second opinion, or a piece of work, from the other agent."""
