"""What Python code means. Rules, completion, promote and the runner all ask here."""
