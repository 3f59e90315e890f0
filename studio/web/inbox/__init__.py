"""Bandeja: where people answer customers."""
