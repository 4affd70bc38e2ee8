"""Several processes on one job, as `torchrun` and `accelerate launch` start them.

With a single process, each function here does nothing or calls straight through.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.threads import RANK, RANKS
from riceleaf.core.tree import is_file
from riceleaf.training.device import best_device

T = TypeVar("T")

_PATIENCE = timedelta(hours=24)  # the others wait while the first reads the photos


@contextmanager
def joined() -> Iterator[None]:
    if RANKS == 1 or distributed.is_initialized():
        yield
        return
    nccl = best_device().type == "cuda" and distributed.is_nccl_available()
    distributed.init_process_group("cpu:gloo,cuda:nccl" if nccl else "gloo", timeout=_PATIENCE)
    try:
        yield
    finally:
        distributed.destroy_process_group()


def refuse_several(command: str) -> None:
    if RANKS > 1:
        raise UsageError(f"{command} runs in one process. Only train spans several.")


def gather(value: T) -> list[T]:
    """Every rank's value, in order. It returns only when all have come this far."""
    if RANKS == 1:
        return [value]
    values: list[Any] = [None] * RANKS
    distributed.all_gather_object(values, value)
    return values


def on_first(work: Callable[[], T]) -> T:
    """The first rank does the work. All get its result, or its failure."""
    outcome: Any = None
    try:
        outcome = work() if RANK == 0 else None
    except (RiceleafError, OSError) as error:
        outcome = error
    outcome = gather(outcome)[0]
    if isinstance(outcome, Exception):
        raise outcome
    result: T = outcome
    return result


@contextmanager
def entered_on_first(manager: AbstractContextManager[object]) -> Iterator[None]:
    """Only the first rank enters and leaves `manager`. All learn if either step fails."""
    with ExitStack() as stack:

        def enter() -> None:
            stack.enter_context(manager)

        on_first(enter)
        yield
        on_first(stack.close)


def check_shared(paths: Sequence[Path]) -> None:
    """Refuse to go on if some rank cannot see one of the paths."""
    if RANKS == 1:
        return
    hidden = [path for path in paths if not (is_file(path) or path.is_dir())]
    if missing := [path for own in gather(hidden[:1]) for path in own]:
        raise RiceleafError(
            f"A rank cannot see {missing[0]}. Every machine needs the photos and --out under the "
            "same paths, on a shared disk."
        )


def share(items: Sequence[T]) -> Sequence[T]:
    """This rank's stretch of the items. None is left out or repeated to make them even."""
    return items[len(items) * RANK // RANKS : len(items) * (RANK + 1) // RANKS]


def averaging(task: nn.Module) -> nn.Module:
    """The task, with its gradients averaged over the ranks."""
    return DistributedDataParallel(task, static_graph=True) if RANKS > 1 else task


def align(tensors: Sequence[Tensor]) -> None:
    """Take the first rank's values, for what gradients do not keep alike: batch-norm statistics."""
    for tensor in tensors if RANKS > 1 else ():
        distributed.broadcast(tensor, src=0)
