"""Pictures, sounds and motions as ordinary files."""

from pathlib import Path

import cv2
import soundfile

from multimodal_perception.files import replacing
from multimodal_perception.recordings.tables import write_row
from multimodal_perception.signals.samples import Motion, Picture, Rendering, Sound

_SUFFIXES = {Picture: ".png", Sound: ".wav", Motion: ".csv"}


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
