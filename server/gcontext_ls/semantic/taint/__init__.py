"""The taint analysis: follows secrets from where they are read to where they are shown."""
