"""Benchmarks of the habitat, on both databases."""
