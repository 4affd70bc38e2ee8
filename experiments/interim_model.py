"""Builds the bundled model, and scores it on `sulawesi`, which it never sees.

It has no thresholds that were tested on another collector's photos, so it diagnoses nothing.
"""

from common import arguments

import riceleaf
from riceleaf.model import BUNDLED, Thresholds, open_model
from riceleaf.training.packaging import describe
from riceleaf.training.recipe import load_recipe

CREDITS = {
    "uci": "Prajapati, Shah, Dabhi 2017, doi:10.24432/C5R013, CC BY 4.0",
    "sethy": "Sethy et al. 2020, doi:10.17632/fwcj7stb8r.1, CC BY 4.0",
    "huy-do": "Huy Minh Do 2019, Kaggle minhhuy2810/rice-diseases-image-dataset, MIT",
    "paddy-doctor": "Petchiammal et al. 2023, doi:10.21227/hz4v-af08, CC BY 4.0",
    "hasan": "Hasan, Khatun, Raihan, Uddin 2023, doi:10.17632/hx6f852hw4.2, CC BY 4.0",
}
MAX_BYTES = 5_000_000


def main() -> None:
    args = arguments(__doc__, "interim-model").parse_args()
    rice, run = args.data / "rice", args.out / "run"
    recipe = load_recipe(arch="mobilenetv2_100.ra_in1k", pooling="mean", frozen_views=12_000)
    if not (run / "model.onnx").exists():
        riceleaf.train([rice / name for name in CREDITS], run, recipe=recipe)
    trained = open_model(run)
    info = trained.info
    info.name, info.thresholds = "riceleaf-interim-1", Thresholds()
    info.card.data["credits"] = CREDITS
    untested = describe(trained.path, info, args.out / "model.onnx")
    stranger = riceleaf.evaluate(
        rice / "sulawesi", args.out / "sulawesi", untested, overwrite=True
    ).test
    info.card.results["sulawesi"] = stranger.model_dump()
    info.card.limits = [
        "An interim model: it ranks candidates and never gives a firm diagnosis.",
        f"On {stranger.photos} photos from a collector that it has not seen (sulawesi), its first "
        f"candidate has a balanced accuracy of {stranger.balanced_accuracy}.",
        "It cannot tell rice from other plants or things.",
        "The data's licences are as third parties report; the publishers' pages were not seen.",
    ]
    size = describe(trained.path, info, BUNDLED).path.stat().st_size
    if size >= MAX_BYTES:
        raise SystemExit(f"The model has {size:,} bytes; the limit is {MAX_BYTES:,}.")
    print(f"{BUNDLED.name}: {size / 1e6:.2f} MB")
    for name in ("test", "sulawesi"):
        result = type(stranger).model_validate(info.card.results[name])
        print(f"{name}: {result.photos} photos, {result.groups} distinct")
        print(f"  balanced accuracy {result.balanced_accuracy}, macro-F1 {result.macro_f1}")
        for label, scores in result.per_class.items():
            print(f"  recall of {label}: {scores.recall}, n={scores.groups}")


if __name__ == "__main__":
    main()
