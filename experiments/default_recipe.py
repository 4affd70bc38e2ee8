"""Which recipe should be `train`'s default? Each gets one collector's photos, as users bring."""

import random
import time

from common import arguments, markdown

import riceleaf
from riceleaf.core.tree import find_photos
from riceleaf.tables.writing import write_csv

PHOTOS = 400


def main() -> None:
    parser = arguments(__doc__, "default-recipe")
    parser.add_argument("--collection", nargs="+", default=["hasan"])
    parser.add_argument("--recipe", nargs="+", default=["default", "fine-tune"])
    args, rows = parser.parse_args(), []
    for name in args.collection:
        (folder := args.out / name).mkdir(parents=True, exist_ok=True)
        chosen = random.Random(0).sample(list(find_photos(args.data / "rice" / name)), PHOTOS)
        table = folder / f"{name}.csv"
        write_csv(table, [("path", "label"), *((p.absolute(), p.parent.name) for p in chosen)])
        for recipe in args.recipe:
            start = time.process_time()
            test = riceleaf.train(
                table, folder / recipe, recipe=recipe, split=(50, 10, 40), overwrite=True
            ).test
            minutes = (time.process_time() - start) / 60
            rows.append((name, recipe, test.groups, test.macro_f1, f"{minutes:.1f}"))
    print(markdown(("Photos", "Recipe", "Distinct test photos", "Macro-F1", "Core-minutes"), rows))


if __name__ == "__main__":
    main()
