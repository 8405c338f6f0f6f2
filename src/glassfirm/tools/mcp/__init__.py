"""MCP servers, whose tools agents may be granted. The SDK is optional and slow to import."""
