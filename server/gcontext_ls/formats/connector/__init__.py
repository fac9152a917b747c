"""What the gcontext connector (0.3.3) makes of headers and manifests. tests/interop holds this to the real one."""
