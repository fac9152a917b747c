"""The taint analysis: an abstract interpreter that follows secrets to sinks. docs/architecture.md has the map."""
