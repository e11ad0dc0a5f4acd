"""Fold a large program into few boxes: modules, repeated blocks and stretches."""
