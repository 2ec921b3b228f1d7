"""Pictures, sounds and motions as ordinary files."""

import math
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pi_heif
import soundfile
from PIL import ExifTags, ImageOps

from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.files import replacing
from multimodal_perception.recordings.containers import sound_blocks
from multimodal_perception.recordings.tables import Lines, column_name, number, read_table, write_row
from multimodal_perception.settings import AudioSettings, JointsSettings, SenseSettings, VisionSettings
from multimodal_perception.signals.decoding import to_picture, to_sound
from multimodal_perception.signals.images import on_paper, open_image
from multimodal_perception.signals.samples import Array, Motion, Picture, Rendering, Sound, Trace

_SUFFIXES = {Picture: ".png", Sound: ".wav", Motion: ".csv", Trace: ".csv"}
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".ppm", ".pgm", ".bmp", ".webp", ".tif", ".tiff", ".heic", ".heif")
_CONTAINERS = (".m4a", ".aac", ".opus")
SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", *_CONTAINERS)
KINDS = (
    dict.fromkeys(PICTURE_SUFFIXES, ("vision",))
    | dict.fromkeys(SOUND_SUFFIXES, ("audio",))
    | dict.fromkeys((".csv", ".tsv"), ("joints", "vector"))
)
"""The kinds of sense that can take each kind of file."""


def read_media(path: Path, sense: SenseSettings, longest: float) -> Rendering:
    """`longest` is in seconds."""
    match sense:
        case VisionSettings():
            return read_picture(path)
        case AudioSettings():
            return read_sound(path, longest)
    motion = _read_motion(path, sense.names) if isinstance(sense, JointsSettings) else _read_trace(path, sense.size)
    _check_length(path, motion.times[-1] - motion.times[0], longest)
    return motion


def read_picture(path: Path) -> Picture:
    """Upright, as its EXIF orientation asks."""
    pi_heif.register_heif_opener()
    data = np.fromfile(path, np.uint8)
    try:
        with open_image(data) as image:
            is_plain = image.format != "HEIF" and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
            if is_plain or image.mode.startswith("I"):  # Pillow would clip 16 bits to 8.
                return to_picture(SimpleNamespace(data=data), 0)
            return Picture(0, on_paper(ImageOps.exif_transpose(image)))
    except BadMessage as error:
        raise UserError(f"{path}: {error}") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:  # Each of Pillow's plugins has its own.
        raise UserError(f"{path} is damaged: {error}") from None


def read_sound(path: Path, longest: float = math.inf) -> Sound:
    try:
        frames, rate = (_read_container if path.suffix.lower() in _CONTAINERS else _read_sound_file)(path, longest)
        sound = to_sound(SimpleNamespace(samples=frames.ravel(), sample_rate=rate, channels=frames.shape[1]), 0)
    except (soundfile.LibsndfileError, BadMessage) as error:
        raise UserError(f"{path} is damaged, or is not a sound that can be used: {error}") from None
    return Sound(0, sound.samples, sound.rate)


def _read_sound_file(path: Path, longest: float) -> tuple[Array, int]:
    with soundfile.SoundFile(path) as file:
        _check_length(path, file.frames / file.samplerate, longest)
        return file.read(dtype="float32", always_2d=True), file.samplerate


def _read_container(path: Path, longest: float) -> tuple[Array, int]:
    blocks, seconds, rate = [], 0.0, 0
    for block, rate in sound_blocks(path):
        seconds += len(block) / rate
        blocks += [block] * (seconds <= longest)
    _check_length(path, seconds, longest)
    if not blocks:
        raise BadMessage("it holds no sound")
    return np.concatenate(blocks), rate


def _check_length(path: Path, seconds: float, longest: float) -> None:
    if seconds > longest:
        raise UserError(
            f"{path} lasts {seconds:.0f} s; if that is one episode, raise episodes.longest from {longest:g}"
        )


def _read_motion(path: Path, names: tuple[str, ...]) -> Motion:
    columns = ["time", *map(column_name, names)]
    return Motion(
        names, *_timed(path, [(place, [row[c] for c in columns]) for place, row in read_table(path, columns)])
    )


def _read_trace(path: Path, size: int) -> Trace:
    rows = [
        (place, [row.pop("time"), *(cell for name, cell in row.items() if name)])
        for place, row in read_table(path, ["time"])
    ]
    for place, cells in rows:
        if len(cells) != size + 1:
            raise UserError(
                f"{place}: there are {len(cells) - 1} values beside the time, and the sense's size is {size}"
            )
    return Trace((), *_timed(path, rows))


def _timed(path: Path, rows: Lines) -> tuple[Array, Array]:
    if not rows:
        raise UserError(f"{path} has no rows under its header")
    table = np.array([[number(cell, place) for cell in cells] for place, cells in rows])
    for index in np.flatnonzero(np.diff(table[:, 0]) < 0):
        raise UserError(f"{rows[index + 1][0]}: the time goes back; sort the rows by time")
    return table[:, 0], table[:, 1:]


def write_media(rendering: Rendering, stem: Path) -> Path:
    path = stem.with_name(stem.name + _SUFFIXES[type(rendering)])
    with replacing(path) as partial:
        match rendering:
            case Picture(_, pixels):
                partial.write_bytes(cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes())
            case Sound(_, samples, rate):
                soundfile.write(partial, samples, rate, format="WAV")
            case Motion(names, times, positions):
                with partial.open("w", newline="", encoding="utf-8") as file:
                    write_row(file, ["time", *names])
                    for time, posture in zip(times.tolist(), positions.tolist(), strict=True):
                        write_row(file, [time, *posture])
    return path
