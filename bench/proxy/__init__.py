"""What `vagus serve --upstream` costs a chat."""
