"""The MCP server named `copair`, whose tools take the place of an agent's own shell."""
