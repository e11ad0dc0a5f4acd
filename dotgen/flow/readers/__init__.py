"""One module for each source of programs."""
