"""Copies of an agent: in its workspace, in another, or through a file. No secret goes with one."""
