"""The long forms of the reliability tests."""
