"""Bonds: what a being feels for each person, which outlasts any mood."""
