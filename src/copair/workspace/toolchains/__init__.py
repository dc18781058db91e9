"""What copair knows about each toolchain. To add one, add a row to `table.py`."""
