"""The taint analysis: an abstract interpreter that follows secrets from sources to sinks. docs/flow.md has the map."""
