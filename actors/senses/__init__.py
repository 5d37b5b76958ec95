"""The ten senses, one to a file."""
