"""`make follows`: how a real model answers what a being tells it."""
