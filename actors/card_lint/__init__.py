"""Finds the mistakes in a card, for its author."""
