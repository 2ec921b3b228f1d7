"""Features as the pictures, plots and sounds of the page."""

import base64
import io
from concurrent.futures import Executor, Future
from typing import Any, TypeAlias

import cv2
import numpy as np
import soundfile

from multimodal_perception.binders import Observation
from multimodal_perception.models import Model
from multimodal_perception.senses import AudioSense, JointsSense, Sense, VectorSense
from multimodal_perception.senses.drawing import COLOURS
from multimodal_perception.signals.samples import Array

Views: TypeAlias = dict[str, int]
"""For each sense, the number of a view."""

_MOST_BYTES = 24_000_000  # Past this, a view has no sound.
_PLOT_POINTS = 25


class Media:
    """Each view is kept once. Sounds are slow to make, so they are left to the `helpers`."""

    def __init__(self, model: Model, side: int, helpers: Executor) -> None:
        self._model, self._side, self._helpers = model, side, helpers
        self._numbers: dict[tuple[str, bytes], int] = {}
        self._views: list[dict[str, Any]] = []
        self._sounds: dict[int, Future[str]] = {}

    def imagined(self, codes: Observation) -> Views:
        return self.show({name: self._model.codecs[name].decode(code) for name, code in codes.items()})

    def show(self, features: Observation) -> Views:
        return {name: self._view(name, features[name]) for name in self._model.senses if name in features}

    def finished(self) -> list[dict[str, Any]]:
        size = sum(len(str(each)) for each in self._views)
        for number, sound in self._sounds.items():
            if size < _MOST_BYTES:
                self._views[number]["sound"] = sound.result()
                size += len(sound.result())
            sound.cancel()
        return self._views

    def _view(self, name: str, features: Array) -> int:
        if (key := (name, features.tobytes())) not in self._numbers:
            sense, self._numbers[key] = self._model.senses[name], len(self._views)
            self._views.append(_plot(sense, features) or {"picture": _picture(sense.draw(features, self._side))})
            if isinstance(sense, AudioSense):
                self._sounds[self._numbers[key]] = self._helpers.submit(_sound, sense, features)
        return self._numbers[key]


def legend(sense: Sense) -> dict[str, Any]:
    """What the curves of its plots are."""
    if isinstance(sense, JointsSense):
        return {"names": sense.settings.names, "unit": "rad (m for a sliding joint), from the start"}
    if isinstance(sense, VectorSense):
        return {"names": [f"value_{at}" for at in range(sense.width)], "unit": "the sensor's units, from rest"}
    return {}


def _plot(sense: Sense, features: Array) -> dict[str, Any] | None:
    """The curves are in thousandths of `reach`, which keeps the page small."""
    if isinstance(sense, JointsSense):
        motion = sense.render(features)
        times, rows = motion.times, motion.positions - motion.positions[0]
    elif isinstance(sense, VectorSense) and sense.width <= len(COLOURS) and sense.settings.steps > 1:
        times, rows = sense.render(features).times, sense.course(features)
    else:
        return None
    reach = float(np.abs(rows).max()) or 1.0
    curves = np.round(1000 * rows[:: -(-len(rows) // _PLOT_POINTS)].T / reach).astype(int)
    return {"curves": curves.tolist(), "reach": float(f"{reach:.4g}"), "seconds": round(float(times[-1]), 2)}


def _picture(pixels: Array) -> str:
    encoded = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return _url("image/jpeg", encoded.tobytes())


def _sound(sense: AudioSense, features: Array) -> str:
    sound = sense.render(features)
    soundfile.write(file := io.BytesIO(), sound.samples, sound.rate, format="MP3")
    return _url("audio/mpeg", file.getvalue())


def _url(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
