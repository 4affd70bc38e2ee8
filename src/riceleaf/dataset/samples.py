"""A readable photo of a data set."""

from dataclasses import dataclass

from riceleaf.dataset.duplicates.store import FrameStore
from riceleaf.dataset.perceptual_hash import perceptual_hash
from riceleaf.inputs.observation import Observation
from riceleaf.photos import PhotoSteps


@dataclass(kw_only=True)
class Sample(Observation):
    digest: str  # SHA-256 of the file
    perceptual_hash: bytes = b""  # by which a model knows the photo again
    width: int
    height: int
    group: int = 0  # shared by the copies of one photo, and by tied photos


def inspect_photo(listed: Observation, photo: PhotoSteps, store: FrameStore | None) -> Sample:
    """`store` receives what the search for copies needs, so that it decodes nothing again."""

    def describe() -> tuple[int, int, str]:
        decoded = photo.decoded()
        if store:
            store.add(photo.digest(), decoded.image)
        return decoded.width, decoded.height, perceptual_hash(decoded.image).hex()

    width, height, hashed = photo.json(("size and hash", bool(store)), describe)
    return Sample(
        **vars(listed),
        digest=photo.digest(),
        perceptual_hash=bytes.fromhex(hashed),
        width=width,
        height=height,
    )
