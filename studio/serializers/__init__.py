"""The serializers, filters and paging that the REST API and the MCP server share."""
