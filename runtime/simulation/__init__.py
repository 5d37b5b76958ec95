"""Scenarios, and beings on virtual time."""
