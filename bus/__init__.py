"""Messages, mailboxes, routes and subscriptions."""
