"""`audit`, `adapt` and `train` on `uci` with no flags.

Each whole command starts with an empty cache. Only the pretrained backbones are already on disk.
"""

import json

from harness.running import RICELEAF, arguments, run, scratch
from harness.tables import header, mean_and_each, median_time, row

COMMANDS = ("audit", "adapt", "train")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--command", nargs="+", default=COMMANDS, choices=COMMANDS)
    args = parser.parse_args()
    header("Command", "Time", "Test accuracy: mean (each seed)")
    for command in args.command:
        seconds, scores = [], []
        for seed in range(args.rounds):
            with scratch() as out:
                call = [*RICELEAF, command, args.data / "rice" / "uci", "--out", out]
                seconds.append(run(*call, *["--seed", seed] * (command == "train")).seconds)
                if command == "train":
                    metrics = json.loads((out / "metrics.json").read_bytes())
                    scores.append(metrics["test"]["accuracy"]["value"])
        row(f"`{command}`", median_time(seconds), mean_and_each(scores) if scores else "")


if __name__ == "__main__":
    main()
