"""What each op costs, measured before any view. `table` lists the metrics."""
