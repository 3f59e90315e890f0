"""Noticing problems and telling of them. The rows are in `workspaces/alerts`."""
