"""`vagus hook`, for hosts that run a command on each event."""
