"""What a writer may have of the user's own set-up: skills, subagents and MCP servers.

A CLI that loaded a skill or a subagent itself would also run its hooks, inline commands and servers. So copair reads
the files as text, and offers them through tools of its own.
"""
