"""The Digital Life Card engine."""
