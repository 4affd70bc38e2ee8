"""Photos as people bring them: each gives the clean file's answer, or says why not."""

import io
import json
import struct
import subprocess
import sys
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from leaves import draw_leaf, encode
from PIL import Image, ImageCms

import riceleaf
from riceleaf.core.errors import PhotoTooLargeError, UnreadablePhotoError
from riceleaf.model import Model
from riceleaf.photos import Capture, decoding, memory, read_capture, read_photo, reading

LEAF = draw_leaf("brown_spot", seed=500)
TURN = Image.Transpose
# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    2: TURN.FLIP_LEFT_RIGHT,
    3: TURN.ROTATE_180,
    4: TURN.FLIP_TOP_BOTTOM,
    5: TURN.TRANSPOSE,
    6: TURN.ROTATE_90,
    7: TURN.TRANSVERSE,
    8: TURN.ROTATE_270,
}
PRIMARIES = {  # red, green and blue in XYZ (D50)
    "Display P3": [(0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)],
    "Adobe RGB": [(0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446)],
    "BT.2020": [(0.6734, 0.2790, -0.0019), (0.1657, 0.6753, 0.0300), (0.1251, 0.0456, 0.7969)],
}
JPEG_KINDS = {
    "baseline": {},
    "optimised": {"optimize": True},
    "restarts": {"restart_marker_rows": 1},
    "progressive": {"progressive": True},
}


@pytest.fixture(scope="module")
def model(model_path):
    return Model(model_path)


def oriented(orientation, format="JPEG"):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode(LEAF.transpose(STORED[orientation]), format, exif=exif.tobytes())


def wide_gamut(name, format, padding=0):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    profile = bytearray(srgb.tobytes())
    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), PRIMARIES[name], strict=True):
        [offset] = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(v * 65536) for v in xyz))
    converted = ImageCms.profileToProfile(LEAF, srgb, io.BytesIO(profile))
    assert np.abs(np.asarray(converted, int) - np.asarray(LEAF)).mean() > 3
    return encode(converted, format, icc_profile=bytes(profile) + bytes(padding))


def nclx(name, primaries, format):
    """The pixels come from LittleCMS, so they check our own conversion."""
    wide = Image.fromarray(np.asarray(Image.open(io.BytesIO(wide_gamut(name, "PNG")))))
    if format == "AVIF":
        return encode(wide, format).replace(b"nclx\0\1", b"nclx\0" + bytes([primaries]))
    return encode(wide, format, color_primaries=primaries, transfer_characteristics=13)


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def with_history(content, at):
    text = chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b"<a/>" * 1_000_000))
    return content[:at] + text + content[at:]


def thumbnail_first():
    page = LEAF.copy()
    page.encoderinfo = {"tiffinfo": {254: 0}}
    thumbnail = draw_leaf("healthy", size=(64, 48))
    return encode(thumbnail, "TIFF", tiffinfo={254: 1}, save_all=True, append_images=[page])


def png(width, height, depth, rows):
    header = struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def sixteen_bit(extension, bits=16):
    import cv2

    values = (np.asarray(LEAF)[..., ::-1] / 255 * (2**bits - 1)).round().astype(np.uint16)
    return cv2.imencode(extension, values)[1].tobytes()


SAME = {
    **{f"orientation {n}": lambda n=n: oriented(n) for n in STORED},
    **{f"turned {f}": lambda f=f: oriented(6, f) for f in ("HEIF", "WEBP", "AVIF", "TIFF", "PNG")},
    **{f: lambda f=f: encode(LEAF, f) for f in ("HEIF", "WEBP", "AVIF", "PNG", "BMP")},
    **{
        f"{name} {f}": lambda name=name, f=f: wide_gamut(name, f)
        for name in ("Display P3", "Adobe RGB")
        for f in ("PNG", "JPEG", "HEIF")
    },
    "TIFF": lambda: encode(LEAF, "TIFF"),
    "progressive": lambda: encode(LEAF, progressive=True),
    "MPO": lambda: encode(LEAF, "MPO", save_all=True, append_images=[draw_leaf("healthy")]),
    "CMYK": lambda: encode(LEAF.convert("CMYK")),
    "palette": lambda: encode(LEAF.quantize(256), "PNG"),
    "16-bit PNG": lambda: sixteen_bit(".png"),
    "16-bit TIFF": lambda: sixteen_bit(".tiff"),
    **{
        f"{bits} bits in a 16-bit {ending}": lambda e=ending, b=bits: sixteen_bit(e, b)
        for ending in (".png", ".tiff")
        for bits in (8, 10, 12, 14)
    },
    **{
        f"no end marker, {name}, {len(trailer)} more bytes": lambda o=options, t=trailer: (
            encode(LEAF, **o)[:-2] + t
        )
        for name, options in JPEG_KINDS.items()
        for trailer in (b"", bytes(500), b"\0\0SEFH" + encode(draw_leaf("healthy")) + b"SEFT")
    },
    "large PNG profile": lambda: wide_gamut("Display P3", "PNG", padding=3_000_000),
    "large PNG text": lambda: with_history(encode(LEAF, "PNG"), 33),
    "large PNG text after the pixels": lambda: with_history(encode(LEAF, "PNG"), -12),
    "TIFF with a thumbnail first": thumbnail_first,
    "nclx Display P3": lambda: nclx("Display P3", 12, "HEIF"),
    "nclx BT.2020": lambda: nclx("BT.2020", 9, "HEIF"),
    "nclx AVIF": lambda: nclx("BT.2020", 9, "AVIF"),
    "stray bytes in the header": lambda: encode(LEAF).replace(b"\xff\xdb", b"\0\0\xff\xdb", 1),
    "broken EXIF": lambda: encode(LEAF, exif=b"Exif\0\0not a TIFF header"),
    "broken profile": lambda: encode(LEAF, icc_profile=b"not a profile"),
}


def assert_same(found, clean):
    assert found.candidates[0] == clean.candidates[0]
    assert found.probabilities == pytest.approx(clean.probabilities, abs=0.05)


@pytest.mark.parametrize("kind", SAME)
def test_every_way_of_saving_gives_the_clean_answer(kind, model, tmp_path):
    path = tmp_path / "leaf.JPG"  # whatever the bytes are
    path.write_bytes(SAME[kind]())
    photo = read_photo(path, 256)
    assert (photo.width, photo.height) == LEAF.size
    assert np.abs(np.asarray(photo.image, int) - np.asarray(LEAF)).mean() < 2.5
    assert_same(*riceleaf.diagnose([tmp_path, LEAF], model))


def test_each_profile_is_built_once_and_changes_pixels_as_littlecms_does(monkeypatch):
    files = [wide_gamut(name, "PNG", padding=4) for name in PRIMARIES]
    expected = []
    for image in map(Image.open, map(io.BytesIO, files)):
        profiles = io.BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB")
        expected.append(ImageCms.profileToProfile(image, *profiles).tobytes())
    monkeypatch.setattr(ImageCms, "buildTransform", build := Mock(wraps=ImageCms.buildTransform))
    assert [read_photo(file, 256).image.tobytes() for file in files] == expected
    with ThreadPoolExecutor(4) as pool:
        photos = pool.map(read_photo, files * 10, [256] * 30)
    assert [photo.image.tobytes() for photo in photos] == expected * 10
    assert build.call_count == len(files)


def test_an_opened_image_is_turned_upright_and_left_unchanged():
    opened = Image.open(io.BytesIO(oriented(6)))
    assert read_photo(opened, 224).image.size == LEAF.size
    assert opened.size == LEAF.size[::-1]


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("bits", [12, 16])
def test_sixteen_bit_grey_is_scaled_not_clipped(format, bits):
    grey = np.asarray(LEAF.convert("L"))
    saved = encode(Image.fromarray((grey / 255 * (2**bits - 1)).round().astype(np.uint16)), format)
    assert np.array_equal(np.asarray(read_photo(saved, 256).image)[..., 0], grey)


def test_a_cut_out_is_laid_on_white():
    rgba = np.asarray(LEAF.convert("RGBA")).copy()
    rgba[:50] = np.random.default_rng(0).integers(256, size=rgba[:50].shape)
    rgba[:50, :, 3] = 0
    pixels = np.asarray(read_photo(encode(Image.fromarray(rgba), "PNG"), 256).image)
    assert (pixels[:50] == 255).all()
    assert np.array_equal(pixels[50:], np.asarray(LEAF)[50:])


@pytest.mark.parametrize(
    ("image", "word"),
    [
        (LEAF.convert("L"), "greyscale"),
        (LEAF.convert("L").convert("RGB"), "greyscale"),
        (Image.new("RGB", (300, 200), "white"), "blank"),
        (Image.new("RGB", (300, 200), (60, 140, 40)), "blank"),
        (LEAF.point(lambda level: level // 12), "black"),
        (LEAF.resize((5, 300)), "small"),
        (LEAF.resize((1, 1)), "small"),
    ],
)
def test_a_useless_photo_gets_no_disease(image, word, model):
    [found] = riceleaf.diagnose(encode(image), model)
    assert (found.verdict, found.label, found.candidates) == ("unsure", None, [])
    assert word in found.reason
    assert len(found.probabilities) == 3


def test_a_lesion_at_the_end_of_a_long_photo_is_seen(model):
    healthy = draw_leaf("healthy", size=(800, 200))
    spotted = healthy.copy()
    spotted.paste(draw_leaf("brown_spot", size=(800, 200)).crop((520, 0, 800, 200)), (520, 0))
    before, after = riceleaf.diagnose([healthy, spotted], model)
    assert after.probabilities["brown_spot"] > before.probabilities["brown_spot"] + 0.1


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
def test_200_megapixels_give_the_same_answer_in_under_a_gigabyte(model, tmp_path):
    path = tmp_path / "huge.jpg"
    LEAF.resize((16320, 12240), Image.Resampling.NEAREST).save(path)
    script = (
        "import riceleaf, sys; print(riceleaf.diagnose(*sys.argv[1:])[0].model_dump_json());"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", script, path, model.path]
    record, kilobytes = subprocess.check_output(command, text=True).splitlines()
    found = riceleaf.Diagnosis.model_validate(json.loads(record) | {"cause": "disease"})
    assert_same(found, riceleaf.diagnose(LEAF, model)[0])
    assert int(kilobytes) < 1_000_000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (encode(LEAF)[:4000], "cut off"),
        (b"", "empty"),
        (b"dear diary", "not a photo"),
        (png(60_000, 60_000, 8, b""), "limit is 250 megapixels"),
        (png(1, 60_000_000, 8, b""), "100,000 pixels a side"),
        (encode(LEAF, "TIFF", tiffinfo={50706: b"\1\4\0\0"}), "camera raw"),
        (b"\0\0\0\x18ftypcrx " + bytes(100), "camera raw"),
    ],
    ids=["cut off", "empty", "text", "bomb", "thread", "DNG", "CR3"],
)
def test_an_unreadable_photo_names_its_cause_and_the_rest_go_on(content, cause, model):
    bad, good = riceleaf.diagnose([content, LEAF], model)
    assert (bad.verdict, bad.probabilities) == ("unreadable", {})
    assert cause in bad.reason
    assert good.label == "brown_spot"


def test_arrays_of_each_common_type_are_one_photo():
    pixels = np.asarray(LEAF)
    for array in (pixels, pixels / 255, pixels.astype(float), pixels.astype(np.uint16) * 257):
        assert np.array_equal(np.asarray(read_photo(array, 256).image), pixels)
    with pytest.raises(UnreadablePhotoError, match="height, width, 3"):
        read_photo(pixels.transpose(2, 0, 1), 256)


@pytest.mark.parametrize("kind", JPEG_KINDS)
@pytest.mark.parametrize(
    "ending", [b"", b"\xff\xd9", bytes(20_000)], ids=["open", "closed", "zeros"]
)
def test_a_cut_jpeg_is_unreadable_however_it_ends(kind, ending):
    content = encode(LEAF, **JPEG_KINDS[kind])
    # A progressive file that is closed within its last scan lacks only the lowest bits.
    harmless = kind == "progressive" and ending == b"\xff\xd9"
    last = content.rindex(b"\xff\xda") if harmless else len(content) - 100
    for cut in range(700, last, 397):
        with pytest.raises(UnreadablePhotoError, match="cut off"):
            read_photo(content[:cut] + ending, 64)


@pytest.mark.parametrize("kind", JPEG_KINDS)
@pytest.mark.parametrize("colour", ["grey", "white"])
def test_a_whole_jpeg_with_a_flat_lower_half_is_read(kind, colour):
    image = LEAF.copy()
    image.paste(colour, (0, 96, 256, 192))
    content = encode(image, **JPEG_KINDS[kind])
    for whole in (content, content + bytes(100)):
        assert np.array_equal(read_photo(whole, 256).image, Image.open(io.BytesIO(content)))


@pytest.mark.parametrize(("transfer", "white", "grey"), [(16, 0.58, 0.38), (18, 0.75, 0.38)])
def test_hdr_heic_puts_white_and_a_grey_card_where_they_belong(transfer, white, grey):
    """The signal levels are those of ITU-R BT.2408."""
    for signal, low, high in ((white, 250, 255), (grey, 98, 122)):
        image = Image.new("RGB", (64, 64), (round(255 * signal),) * 3)
        content = encode(image, "HEIF", color_primaries=9, transfer_characteristics=transfer)
        assert all(low <= level <= high for level in read_photo(content, 64).image.getpixel((9, 9)))


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_the_ways_that_save_memory_change_no_pixel(format, monkeypatch):
    image = LEAF.convert("RGBA")
    image.putalpha(LEAF.getchannel("G"))
    content = encode(image, format)
    whole = read_photo(content, 21).image
    monkeypatch.setattr(reading, "STRIP_PIXELS", 5000)
    monkeypatch.setattr(decoding, "LARGE_WEBP_PIXELS", 0)
    assert whole.size == (86, 64) and read_photo(content, 21).image == whole


def test_photos_over_the_memory_budget_are_decoded_one_at_a_time(monkeypatch):
    monkeypatch.setattr(memory, "_BUDGET_BYTES", 1000)
    alone, second = threading.Lock(), threading.Event()

    def decode(*arguments):
        if not alone.acquire(blocking=False):
            second.set()
            return decoding.decode(*arguments)
        second.wait(0.05)
        alone.release()
        return decoding.decode(*arguments)

    monkeypatch.setattr(reading, "decode", decode)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read_photo, [encode(LEAF, "BMP")] * 4, [64] * 4))
    assert not second.is_set()


def test_a_file_that_takes_more_memory_a_pixel_meets_the_limit_sooner():
    limit = LEAF.width * LEAF.height
    for format in ("AVIF", "HEIF", "TIFF", "PNG"):
        read_photo(encode(LEAF, format), 64, limit)
    clear = LEAF.convert("RGBA")
    clear.putpixel((0, 0), (0, 0, 0, 0))
    with pytest.raises(PhotoTooLargeError, match="much memory"):
        read_photo(encode(clear, "AVIF", subsampling="4:4:4"), 64, limit)


def test_a_photo_that_exhausts_memory_is_one_unreadable_row(model, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(reading, "decode", exhausted)
    bad, good = riceleaf.diagnose([encode(LEAF), LEAF], model)
    assert ("memory" in bad.reason, good.label) == (True, "brown_spot")


def captured(path, format="JPEG", time=None, gps=None):
    exif = Image.Exif()
    exif[0x0132] = "2030:01:01 00:00:00"  # when an editor saved it
    exif.get_ifd(0x8769).update(time or {})
    exif.get_ifd(0x8825).update(gps or {})
    path.write_bytes(encode(LEAF, format, exif=exif.tobytes()))
    return read_capture(path)


@pytest.mark.parametrize("format", ["JPEG", "HEIF", "PNG", "WEBP", "AVIF", "TIFF"])
def test_time_and_place_are_read_without_decoding(format, tmp_path, monkeypatch):
    time = {0x9003: "2026:03:04 05:40:00", 0x9011: "+06:00"}
    gps = {1: "S", 2: (5.0, 30.0, 36.0), 3: "W", 4: (119.0, 15.0, 0.0)}
    found = captured(tmp_path / "a", format, time, gps)
    assert found.time.isoformat() == "2026-03-04T05:40:00+06:00"
    assert (found.latitude, found.longitude) == pytest.approx((-5.51, -119.25))
    monkeypatch.setattr(Image.core, "new", None)  # so that no pixels can be made
    assert read_capture(tmp_path / "a") == found


def test_a_time_or_place_that_is_missing_or_void_is_none(tmp_path):
    zeros = {1: "N", 2: (0.0, 0.0, 0.0), 3: "E", 4: (0.0, 0.0, 0.0)}
    assert captured(tmp_path / "a", time={0x9003: "0000:00:00 00:00:00"}, gps=zeros) == Capture()
    assert captured(tmp_path / "a") == read_capture(tmp_path / "missing") == Capture()
    local = captured(tmp_path / "a", time={0x9003: "2026:03:04 05:40:00", 0x9011: "   :  "})
    assert local.time.isoformat() == "2026-03-04T05:40:00"
