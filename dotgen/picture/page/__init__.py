"""One HTML file to explore a graph in: every view laid out beforehand, and a small script."""
