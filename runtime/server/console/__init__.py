"""The console: pages for the person who tunes or runs the beings."""
