"""What is known of each library, stated once."""
