"""Wires `vagus hook` and `vagus mcp` into a host's own files in the workspace."""
