"""Stores, the write-ahead log, and readers of the files that a being keeps or is given."""
