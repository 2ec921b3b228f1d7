"""Pictures, sounds and motions as ordinary files."""

from pathlib import Path

import cv2
import numpy as np
import soundfile

from multimodal_perception.errors import UserError
from multimodal_perception.files import replacing
from multimodal_perception.recordings.tables import write_row
from multimodal_perception.signals.samples import Array, Motion, Picture, Rendering, Sound

_SUFFIXES = {Picture: ".png", Sound: ".wav", Motion: ".csv"}
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".ppm", ".bmp", ".webp", ".tif", ".tiff")
SOUND_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")


def read_picture(path: Path) -> Array:
    data = np.fromfile(path, np.uint8)
    pixels = cv2.imdecode(data, cv2.IMREAD_COLOR) if len(data) else None
    if pixels is None:
        raise UserError(f"{path} is damaged, or is not a picture")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)


def read_sound(path: Path) -> Sound:
    try:
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise UserError(f"{path} is damaged, or is not a sound: {error.error_string}") from None
    if not np.isfinite(samples).all():
        raise UserError(f"{path} holds NaN or infinity")
    return Sound(0, samples.mean(axis=1), rate)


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
