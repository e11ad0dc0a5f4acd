"""Outputs spell a view or its Scene in one format each. `table` lists them."""
