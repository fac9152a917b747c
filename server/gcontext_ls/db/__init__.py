"""Files, and the memoised queries that derive everything else from them."""
