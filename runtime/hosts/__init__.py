"""Adapters for the programs that host a being."""
