"""What a tool may be, as pure functions. Each returns the clean form of its input or refuses it in Spanish."""
