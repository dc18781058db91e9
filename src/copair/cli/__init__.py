"""The command line: parse, call, print."""

import gc

# At the usual threshold, a short command spends a twentieth of its time collecting among the modules that it imports.
gc.set_threshold(100_000)
