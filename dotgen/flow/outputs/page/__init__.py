"""Gather what the page says about a model or a diff: its views, its ops and its summary."""
