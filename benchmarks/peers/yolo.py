"""Ultralytics on a photo or a folder: a line for each answer. Runs in the peers' environment."""

import sys

from ultralytics import YOLO

if __name__ == "__main__":
    model = YOLO("yolo11n-cls.yaml")  # untrained, which takes the same time
    for result in model.predict(sys.argv[1], stream=True, verbose=False, device="cpu"):
        print(f'{{"top": {result.probs.top1}}}', flush=True)
