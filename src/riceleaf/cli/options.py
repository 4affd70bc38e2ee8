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
    Path | None, Option(help="A model.onnx, its run's folder, or lite. Default: the bundled model.")
]
Seed = Annotated[int | None, Option(help="The same seed gives the same result. Default: 0.")]
RecipeName = Annotated[
    str, Option(help="default, bundled, paper-1, paper-2, or a TOML file.", metavar="NAME|FILE")
]
Epochs = Annotated[int | None, Option(min=1, help="Most passes over the training photos.")]
Weights = Annotated[
    Path | None, Option(help="A folder with pretrained weights, in place of the Hugging Face hub.")
]
Crop = Annotated[
    str | None, Option(help="The crop, where class names leave it unclear. Rice gets rice advice.")
]
HoldOut = Annotated[
    str | None, Option(help="Test on a whole collection, or on COLUMN=VALUE of a CSV.")
]
FineTune = Annotated[
    bool | None, Option("--fine-tune/--frozen", help="Train a pretrained backbone too, or not.")
]
Arch = Annotated[
    str | None, Option(help="lesion, custom-cnn, light-cnn, or any pretrained timm model.")
]
