"""`vagus serve --upstream`: beings between any chat program and its model server."""
