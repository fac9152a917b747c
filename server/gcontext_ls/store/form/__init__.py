"""The form in which people type values: one page, for the editor's webview and for a browser."""
