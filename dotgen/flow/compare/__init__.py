"""Find what changed between two programs, and cut out the places to show."""
