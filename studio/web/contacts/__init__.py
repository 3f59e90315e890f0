"""Contactos: contacts, their properties and property actions."""
