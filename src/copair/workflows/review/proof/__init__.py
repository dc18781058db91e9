"""Bears a finding out: by running its script on both sides, or by asking a second witness."""
