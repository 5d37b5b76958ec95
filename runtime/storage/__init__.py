"""Keeps an engine in a store: restoring it, checkpoints and the journal."""
