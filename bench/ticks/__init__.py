"""Tick throughput: Vagus against other actor runtimes, on the same rules, routes and life."""
