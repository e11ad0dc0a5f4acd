"""Helpers that models, plain graphs and pictures all need. They know of none of those."""
