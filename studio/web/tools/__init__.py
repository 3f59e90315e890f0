"""Biblioteca and Integraciones: tools, their credentials, importing them, and connected services."""
