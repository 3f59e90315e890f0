"""Only the path that released migrations import. The code is in `workspaces.background`."""
