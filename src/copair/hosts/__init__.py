"""copair inside Claude Code and Codex: the plugin, the confined mode that models call, and the doctor."""
