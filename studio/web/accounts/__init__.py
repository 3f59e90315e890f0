"""The pages outside any workspace: signing in, and choosing or creating a workspace."""
