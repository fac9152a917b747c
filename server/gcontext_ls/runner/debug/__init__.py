"""Debugging with secrets masked. The script runs under debugpy, and all that debugpy says passes through us."""
