"""`module.yaml`."""
