"""`vagus mcp`, for hosts that speak the Model Context Protocol."""
