"""Python text as blocks and literals."""
