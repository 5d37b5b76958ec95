"""Settings, profiles and the clock."""
