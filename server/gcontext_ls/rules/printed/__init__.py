"""`printed-secret`: the message and the quick fix for each flow that the taint analysis finds."""
