"""`copair jobs repro`: runs a finding's script again, on the files as they are now."""
