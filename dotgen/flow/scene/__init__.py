"""Decide everything that a picture shows, and the words that all outputs share."""
