"""One HTML file to explore a model in: every view laid out beforehand, and a small script."""
