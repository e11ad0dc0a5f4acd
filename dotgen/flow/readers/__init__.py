"""Readers turn a source into a Program, with one op for each node. `table` lists them."""
