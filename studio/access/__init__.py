"""Who may call the REST API and the MCP server with a key, and how often."""
