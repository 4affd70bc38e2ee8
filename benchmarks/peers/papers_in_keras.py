"""The papers' networks in Keras, layer for layer as in riceleaf. Runs in the peers' environment.

papers_in_keras.py image ARCH                     prints the seconds of one compiled call
papers_in_keras.py train ARCH DATA EPOCHS SEED    on DATA/train, DATA/val and DATA/test
"""

import json
import statistics
import sys
import time
from itertools import pairwise

import keras
import tensorflow as tf
from keras import layers

SIZE = 224
CALLS = 300


def custom_cnn(classes: int) -> list[layers.Layer]:
    blocks = [
        layer
        for filters in (16, 32, 64, 128)
        for layer in (layers.Conv2D(filters, 3, activation="relu"), layers.MaxPooling2D())
    ]
    dense = [layers.Dropout(0.25), layers.Dense(128, activation="relu"), layers.Dropout(0.25)]
    return [*blocks, layers.Flatten(), *dense, layers.Dense(classes, activation="softmax")]


def light_cnn(classes: int) -> list[layers.Layer]:
    blocks = [
        layer
        for filters in (32, 64, 128, 256)
        for layer in (
            layers.Conv2D(filters, 3, padding="same"),
            layers.BatchNormalization(momentum=0.9),  # PyTorch's; 0.99 lags on few batches
            layers.ReLU(),
            layers.MaxPooling2D(),
        )
    ]
    dense = [layers.Dense(128), layers.BatchNormalization(momentum=0.9), layers.ReLU()]
    head = [layers.Dropout(0.3), layers.Dense(classes, activation="softmax")]
    return [*blocks, layers.GlobalAveragePooling2D(), layers.Dropout(0.3), *dense, *head]


def build(arch: str, classes: int) -> keras.Model:
    body = {"custom-cnn": custom_cnn, "light-cnn": light_cnn}[arch](classes)
    return keras.Sequential([keras.Input((SIZE, SIZE, 3)), layers.Rescaling(1 / 255), *body])


def image(arch: str) -> dict[str, float]:
    """The faster of a plain compiled graph and XLA."""
    model, pixels = build(arch, 10), tf.random.uniform((1, SIZE, SIZE, 3), 0, 255)
    medians = []
    for xla in (False, True):
        call, moments = tf.function(model, jit_compile=xla), []
        for _ in range(CALLS):
            call(pixels).numpy()
            moments.append(time.perf_counter())
        medians.append(statistics.median(b - a for a, b in pairwise(moments)))
    return {"seconds": min(medians)}


def train(arch: str, data: str, epochs: str, seed: str) -> dict[str, object]:
    keras.utils.set_random_seed(int(seed))
    parts = {
        part: keras.utils.image_dataset_from_directory(f"{data}/{part}", image_size=(SIZE, SIZE))
        for part in ("train", "val", "test")
    }
    model = build(arch, len(parts["train"].class_names))
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    moments = [time.perf_counter()]
    callbacks = [
        keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: moments.append(time.perf_counter())),
        keras.callbacks.EarlyStopping(patience=int(epochs), restore_best_weights=True),
    ]
    model.fit(
        parts["train"],
        validation_data=parts["val"],
        epochs=int(epochs),
        callbacks=callbacks,
        verbose=0,
    )
    return {
        "seconds": [b - a for a, b in pairwise(moments)],
        "accuracy": model.evaluate(parts["test"], verbose=0)[1],
    }


if __name__ == "__main__":
    print(json.dumps({"image": image, "train": train}[sys.argv[1]](*sys.argv[2:])))
