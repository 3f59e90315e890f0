"""Agentes: an agent's editor, its tools and the test chat."""
