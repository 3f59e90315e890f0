"""Ajustes: a workspace's settings, team and keys."""
