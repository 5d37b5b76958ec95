"""`vagus watch`: a running being, drawn in the terminal."""
