"""Secret values: the store, the form and the scrubber."""
