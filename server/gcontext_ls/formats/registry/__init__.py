"""`_secret-names.yaml`."""
