"""Emotions: feelings with a name and a cause, which last as long as they weigh."""
