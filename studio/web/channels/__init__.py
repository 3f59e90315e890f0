"""Canales: where customers reach an agent. Each kind has a module with its own pages, and a line in `kinds.py`."""
