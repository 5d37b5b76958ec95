"""A life's curves as one HTML page."""
