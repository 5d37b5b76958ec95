"""Ranked search of a chatlog. Its index is in the process, so it is the same on every store."""
