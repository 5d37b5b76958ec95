"""Stores, logs and the lock."""
