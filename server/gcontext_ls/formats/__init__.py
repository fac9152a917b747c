"""Each kind of file: its parser, and edits that keep comments."""
