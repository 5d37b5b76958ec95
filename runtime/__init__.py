"""An inner state for long-lived LLM agents that is computed, not prompted."""
