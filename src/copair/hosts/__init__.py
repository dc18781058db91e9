"""copair inside Claude Code and Codex: the plugin, its hook, the confined mode, the guard, loops and rules."""
