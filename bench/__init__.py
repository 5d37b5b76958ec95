"""Measurements of speed, size and behaviour over time."""
