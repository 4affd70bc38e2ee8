"""Training: the only package that imports PyTorch."""

import os

# Without huge pages, a third of a convolution's time on Linux goes to page faults.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
