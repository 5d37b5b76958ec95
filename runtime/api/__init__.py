"""What a host calls: the being, its tools and its cards."""
