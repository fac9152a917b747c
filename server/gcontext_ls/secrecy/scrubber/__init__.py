"""Hides known values in output. The redactor is its only user.

`compiler` turns values into a matcher: `parts` says which pieces of a value are private, and `variants` how each may be
written. `matcher` finds them in output after `folding` it, `columns` follows one down a table, and `partial` tells
whether one may be starting. `stream` replaces the matches and decides what to hold back.
"""
