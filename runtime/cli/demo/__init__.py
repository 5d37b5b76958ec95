"""`vagus demo`: a scripted life on virtual time."""
