"""What the gcontext connector (0.3.3) makes of each file. tests/interop holds this model to the real connector."""
