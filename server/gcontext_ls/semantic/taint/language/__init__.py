"""What Python itself does with a secret."""
