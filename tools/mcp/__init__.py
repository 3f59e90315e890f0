"""The client of outside MCP servers, and their tools as ours. studio/mcp is our own server."""
