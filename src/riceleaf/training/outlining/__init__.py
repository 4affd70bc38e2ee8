"""The network that outlines the leaf: its teaching data, its design and its training."""
