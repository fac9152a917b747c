"""What is known of each library, stated once. The taint analysis finds each module's `MODEL` by itself."""
