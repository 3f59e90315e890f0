"""Request templates, as pure functions: placing values in a JSON structure, and encoding the result."""
