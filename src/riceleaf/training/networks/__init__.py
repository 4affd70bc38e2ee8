"""The architectures that `train` can build."""
