"""File activity: what the pulse is told about the workspace."""
