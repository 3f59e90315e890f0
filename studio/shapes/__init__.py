"""What the REST API and the MCP server share: JSON shapes, errors, paging and who may call."""
