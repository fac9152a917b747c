"""Connects agents to a workspace: their configuration, a skill for each command, and hooks."""
