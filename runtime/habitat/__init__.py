"""Many beings, each asleep as a row in a database, and woken by any worker for one call."""
