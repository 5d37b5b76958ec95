"""How a command reaches the process that holds a being."""
