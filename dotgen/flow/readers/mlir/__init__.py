"""Reads MLIR text of any dialect, and logs of passes."""
