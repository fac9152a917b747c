"""The credentials that are written in a source, found with the help of its syntax."""
