"""Work on several photos at once. Threads suffice: the decoders release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import loky

T = TypeVar("T")
R = TypeVar("R")

CPUS: int = loky.cpu_count()  # unlike `os.cpu_count`, within affinity and container limits
THREADS = min(CPUS, 8)
# How many processes a launcher such as `torchrun` started, and which of them this is.
RANKS = int(os.environ.get("WORLD_SIZE", 1))
RANK = int(os.environ.get("RANK", 0)) if RANKS > 1 else 0


def map_ahead(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on threads, and only a few items ahead so that memory stays flat."""
    pool, pending = ThreadPoolExecutor(THREADS), deque[Future[R]]()
    is_abandoned = False
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except GeneratorExit:
        # The garbage collector may close it on a thread of the pool, which cannot wait for itself.
        is_abandoned = True
        raise
    finally:
        pool.shutdown(wait=not is_abandoned, cancel_futures=True)
