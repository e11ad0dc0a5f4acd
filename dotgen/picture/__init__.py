"""Spell a `Scene` as DOT, Mermaid or a page. Nothing here knows what the boxes stand for."""
