"""The rules by which a loaded card is played."""
