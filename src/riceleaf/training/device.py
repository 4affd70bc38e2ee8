"""Where, and at what precision, the network runs."""

import functools
import os
import shutil
import sys

import torch

from riceleaf.core.threads import CPUS, RANKS
from riceleaf.training.networks.base import Grid, Network

_MOST_PROCESSES = 16

# Without huge pages, a third of a convolution's time on Linux goes to page faults.
# PyTorch reads this when it makes its first tensor.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


@functools.cache
def best_device() -> torch.device:
    if torch.cuda.is_available():
        torch.backends.cudnn.deterministic = True
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() and RANKS == 1 else "cpu")


def fast_precision() -> torch.autocast:
    """bfloat16 where there are instructions for it. Emulated, it is slower than float32."""
    if best_device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast("cuda", torch.bfloat16 if native else None, enabled=native)
    native = best_device().type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=native)


def grid_of(network: Network, pixels: torch.Tensor) -> Grid:
    """Run the body at the fast precision. The rest of the network takes float32."""
    with fast_precision():
        grid = network.grid(pixels.to(best_device()))
    return grid._replace(patches=grid.patches.float())


def loading_processes(batch_bytes: int) -> int:
    """Threads cannot keep a GPU fed. Only a fork starts processes without rerunning a script.

    Batches wait in shared memory, of which a container may have little.
    """
    if best_device().type != "cuda" or sys.platform != "linux":
        return 0
    room = shutil.disk_usage("/dev/shm").free // (4 * batch_bytes)
    ranks_here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return min(min(CPUS - 1, room) // ranks_here, _MOST_PROCESSES)
