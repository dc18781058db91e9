"""Laws, which are a loop's standing instructions, and the record of who owns each."""
