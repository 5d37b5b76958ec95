"""Cards in a running being: their folders, their handle and their tools."""
