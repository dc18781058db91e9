"""Claude Code and Codex behind one interface. Only this package knows their flags, events and sandboxes."""
