"""The journal, and what it makes possible: replay, why and the report."""
