"""Bytes to upright sRGB pixels: the only decoder, for training and diagnosis alike."""

from riceleaf.photos.capture import Capture, read_capture
from riceleaf.photos.formats import MAX_PIXELS, pages
from riceleaf.photos.reading import Photo, Pixels, Source, read_photo, read_pixels
from riceleaf.photos.steps import PhotoSteps

__all__ = [
    "MAX_PIXELS",
    "Capture",
    "Photo",
    "PhotoSteps",
    "Pixels",
    "Source",
    "pages",
    "read_capture",
    "read_photo",
    "read_pixels",
]
