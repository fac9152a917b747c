"""What a credential looks like, by name and by value. No I/O."""
