"""The tools for MCP clients."""
