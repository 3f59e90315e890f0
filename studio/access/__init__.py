"""Who may call with a key and how often, how large a request may be, and how many may wait."""
