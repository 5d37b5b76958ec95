"""The synchronous engine and its graph of actors. It knows no event loop, clock or file."""
