"""`vagus card`: writing, checking and playing cards."""
