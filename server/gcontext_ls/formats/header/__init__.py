"""PEP 723 headers."""
