"""Llamadas and Conversaciones: the record of what happened."""
