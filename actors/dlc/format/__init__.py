"""A card as its author writes it, and how it is loaded."""
