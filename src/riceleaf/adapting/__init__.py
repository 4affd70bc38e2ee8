"""`adapt`: teach a model your own photos, with no PyTorch and no network."""
