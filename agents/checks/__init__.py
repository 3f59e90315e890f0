"""Saved tests: conversations kept so that they can be put again to a changed agent."""
