"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[
    list[Path], Argument(help="Collections: each a folder of class folders, or a CSV.")
]
Out = Annotated[Path, Option(help="The folder for the results.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results already in --out.")]
ModelFile = Annotated[
    Path | None, Option(help="A model.onnx or its run's folder. Default: the bundled model.")
]
Seed = Annotated[int, Option(min=0, max=2**31, help="The same seed gives the same result.")]
RecipeName = Annotated[
    str, Option(help="default, paper-1, paper-2, or a TOML file.", metavar="NAME|FILE")
]
Epochs = Annotated[int | None, Option(min=1, help="Most passes over the training photos.")]
Weights = Annotated[
    Path | None, Option(help="A folder with pretrained weights, in place of the Hugging Face hub.")
]
