"""The task board: the record that people and both agents share."""
