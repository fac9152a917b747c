"""Hides secret values in output.

`parts` says which pieces of a value are private, `forms` how each may be written, `folding` what a comparison
disregards, `matcher` where forms occur, `openings` where one may be starting, and `stream` what to let through.
"""
