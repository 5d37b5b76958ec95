"""Ranked search of a chatlog. It keeps no index, and so is the same on every store."""
