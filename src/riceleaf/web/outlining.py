"""The one step of measuring that the served page cannot take itself: running the network."""

import io

import numpy as np
from fastapi import HTTPException
from PIL import Image

from riceleaf.core.errors import PhotoTooLargeError, UnreadablePhotoError
from riceleaf.measuring.network import SIDE, leaf_map
from riceleaf.photos import read_photo
from riceleaf.web.uploads import Upload


def outline_photo(upload: Upload, max_pixels: int) -> bytes:
    """A small grey PNG, stretched over the whole photo. It is white where there is a leaf."""
    try:
        photo = read_photo(upload.content, SIDE, max_pixels)
    except PhotoTooLargeError:
        raise
    except UnreadablePhotoError as error:
        raise HTTPException(422, error.reason) from error
    levels, stream = 255 * leaf_map(np.asarray(photo.image)), io.BytesIO()
    Image.fromarray(levels.round().astype(np.uint8)).save(stream, "PNG")
    return stream.getvalue()
