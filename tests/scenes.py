"""A tiny model that tells scenes, and photos that carry its answers as two bands of colour."""

import onnx
from leaves import CLASSES, draw_leaf
from PIL import ImageDraw

from riceleaf.model.metadata import ModelInfo
from riceleaf.model.writing import save_model

SCENES = ("leaf", "plants", "panicle")
_NETWORK = """
<ir_version: 8, opset_import: ["" : 18]>
bands (uint8[N, 448, 448, 3] pixels) => (
    float[N, 3] scenes, float[N, 3] probabilities, float[N, 3] features, float[N] familiarity
)
<int64[1] second = {1}, int64[1] third = {2}, int64 top = {0}, int64 bottom = {447}, float k = {16}>
{
    levels = Cast<to = 1>(pixels)
    scaled = Div(levels, k)
    rows = ReduceMean<keepdims = 0>(scaled, third)
    upper = Gather<axis = 1>(rows, top)
    scenes = Softmax(upper)
    features = Gather<axis = 1>(rows, bottom)
    probabilities = Softmax(features)
    familiarity = ReduceMax<keepdims = 0>(features, second)
}
"""


def scene_model(folder):
    thresholds = {"diagnose": dict.fromkeys(CLASSES, 0.8), "rice": 1, "panicle": 0.5, "plants": 0.5}
    info = ModelInfo(
        name="bands",
        crop="rice",
        labels=CLASSES,
        scenes=SCENES,
        resize={"size": 448},
        thresholds=thresholds,
    )
    return save_model(onnx.parser.parse_model(_NETWORK), info, folder / "model.onnx")


def draw_scene(scene, label, seed=0):
    """The model takes it for that scene and class. With no class, it is not rice."""
    image = draw_leaf(label or "healthy", seed)
    for names, name, top in ((SCENES, scene, 0), (CLASSES, label, image.height - 16)):
        colour = tuple(200 * (name == one) for one in names)
        ImageDraw.Draw(image).rectangle((0, top, image.width, top + 15), colour)
    return image
