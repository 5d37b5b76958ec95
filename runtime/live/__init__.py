"""Runs an engine in a trio nursery, on a clock and a workspace."""
