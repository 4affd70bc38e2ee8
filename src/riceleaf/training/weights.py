"""A run's weights, kept as safetensors so that the network can be opened and trained again."""

import functools
import json
from pathlib import Path

import safetensors
import safetensors.torch
from torch import nn

from riceleaf.core.errors import RiceleafError, UsageError
from riceleaf.core.files import StrPath, replacing
from riceleaf.core.tree import file_digest
from riceleaf.model import Model
from riceleaf.training.networks.architectures import OWN, build_network
from riceleaf.training.networks.base import Network
from riceleaf.training.recipe import Recipe, load_recipe

WEIGHTS_FILE = "weights.safetensors"
_FORMAT_VERSION = 1
_SHAPE_SETTINGS = ("arch", "size", "pooling", "blocks")


def load_network(run: StrPath, module: nn.Module | None = None) -> Network:
    """The trained network of a run, on the CPU and in evaluation mode. Nothing is downloaded.

    It takes 8-bit (N, size, size, 3) pixels, and gives logits in the order of its `labels`. Those
    are not calibrated, as the model file's probabilities are.

    Args:
        run: The `--out` folder of `train`.
        module: For a run of your own module, a new one of the same design.
    """
    saved = SavedWeights(Path(run))
    if (saved.recipe.arch == OWN) != bool(module):
        raise UsageError("Pass `module` for a run of your own module, and for no other.")
    return saved.network(module)


def save_weights(network: Network, recipe: Recipe, folder: Path) -> None:
    """Write the weights, with what is needed to build the network again."""
    about = {
        "format_version": _FORMAT_VERSION,
        "recipe": recipe.model_dump(),
        "labels": network.labels,
        "signs": network.signs,
    }
    tensors = {name: t.cpu().contiguous().clone() for name, t in network.state_dict().items()}
    with replacing(folder / WEIGHTS_FILE) as draft:
        draft.write_bytes(safetensors.torch.save(tensors, {"riceleaf": json.dumps(about)}))


class SavedWeights:
    """The weights in a run's folder. Only their description is read until they are needed."""

    def __init__(self, run: Path) -> None:
        self.run, path = run, run / WEIGHTS_FILE
        if not path.is_file():
            raise UsageError(
                f"{run} holds no {WEIGHTS_FILE}. Only `train` writes it, and 0.2.0 did not. To "
                "build on a model file alone, use `adapt` or `train --teacher`."
            )
        try:
            with safetensors.safe_open(path, "pt") as file:
                about = json.loads(file.metadata()["riceleaf"])
                self.knows_others = "crop_head.weight" in file.keys()  # noqa: SIM118
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise RiceleafError(f"{path} is damaged, or not riceleaf's: {error}") from error
        if about["format_version"] > _FORMAT_VERSION:
            raise RiceleafError(f"{path} has a newer format. Upgrade riceleaf.")
        self.recipe = load_recipe(**about["recipe"])
        self.labels: list[str] = about["labels"]
        self.signs: list[str] = about["signs"]

    @functools.cached_property
    def digest(self) -> str:
        return file_digest(self.run / WEIGHTS_FILE)

    @functools.cached_property
    def model(self) -> Model:
        return Model(self.run / "model.onnx")

    def network(self, module: nn.Module | None = None) -> Network:
        network = build_network(
            self.recipe, self.labels, False, self.signs, self.knows_others, module
        )
        self.load_into(network)
        return network.eval()

    def fit_recipe(self, recipe: Recipe, asked: object) -> Recipe:
        """The recipe with this network's shape. Refuses if another architecture was `asked` for."""
        if asked not in (None, self.recipe.arch):
            raise UsageError(f"{self.run} is a {self.recipe.arch}, so it cannot go on as {asked}.")
        return load_recipe(recipe, **{key: getattr(self.recipe, key) for key in _SHAPE_SETTINGS})

    def load_into(self, network: Network) -> None:
        """Classes are matched by name. A new class, head or router keeps its fresh weights."""
        state, tensors = network.state_dict(), safetensors.torch.load_file(self.run / WEIGHTS_FILE)
        for name in state.keys() & tensors.keys() - {"head.weight", "head.bias"}:
            if state[name].shape == tensors[name].shape:
                state[name] = tensors[name]
        try:
            for row, label in enumerate(network.labels):
                for name in ("head.weight", "head.bias") if label in self.labels else ():
                    state[name][row] = tensors[name][self.labels.index(label)]
            body = [n for n in state if n.startswith("body.") and n != "body.router.weight"]
            network.load_state_dict(state | {name: tensors[name] for name in body})
        except (RuntimeError, KeyError) as error:
            raise RiceleafError(
                f"The weights in {self.run} do not fit the network: {error}"
            ) from error
