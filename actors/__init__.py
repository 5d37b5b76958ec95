"""The rules of the twelve actors: plain functions of a state, a message and the time."""
