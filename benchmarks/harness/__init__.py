"""What the benchmarks share: timing, photos, servers, a browser and tables."""

import sys
from pathlib import Path

# The tests have a file server and drawn leaves, and the experiments choose photos and score masks.
sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("tests", "experiments")]
