"""torch.fx graphs, read without importing torch."""
