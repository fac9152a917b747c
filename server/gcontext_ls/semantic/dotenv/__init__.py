"""Lines of a `.env` file that do not give the value that they seem to. The `env-` rules and the store both ask here."""
