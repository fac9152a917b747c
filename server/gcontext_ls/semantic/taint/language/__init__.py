"""What Python's own statements, expressions and built-in types do with a tainted value."""
