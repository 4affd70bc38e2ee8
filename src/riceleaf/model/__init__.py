"""The model file: its metadata, running it and writing it."""

from riceleaf.model.file import BUNDLED, INPUT, LITE, OUTPUTS, Floats, Model, Reading, open_model

__all__ = ["BUNDLED", "INPUT", "LITE", "OUTPUTS", "Floats", "Model", "Reading", "open_model"]
