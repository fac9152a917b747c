"""Rules for the secret store's own file."""
