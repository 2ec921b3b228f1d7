"""A user's NumPy arrays to checked signals."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.settings import AudioSettings, JointsSettings, SenseSettings, VisionSettings
from multimodal_perception.signals.decoding import to_picture, to_sound
from multimodal_perception.signals.images import CameraFormat
from multimodal_perception.signals.samples import (
    Array,
    Motion,
    Picture,
    Posture,
    Reading,
    Rendering,
    Sample,
    Sound,
    Trace,
    nanoseconds,
)

Signal: TypeAlias = Array | tuple[Array, float] | Rendering
"""An array; an array with its rate in hertz; or something that a model has imagined."""

_USUAL_RATE, _LONGEST, _LATEST = 100.0, 600.0, 2**33


def to_signal(signal: Signal, sense: SenseSettings) -> Rendering:
    if isinstance(signal, Rendering):
        if not isinstance(signal, {"vision": Picture, "audio": Sound}.get(sense.kind, Motion)):
            raise BadMessage(f"a {type(signal).__name__} is not for a sense of kind {sense.kind}")
        return signal
    is_timed = isinstance(signal, tuple) and len(signal) == 2 and np.ndim(signal[0]) > 0 == np.ndim(signal[1])
    values, rate = _numbers(signal[0] if is_timed else signal), float(signal[1]) if is_timed else None
    if rate is not None and not (rate > 0 and len(values) / rate <= _LONGEST):
        raise BadMessage(
            f"expected a rate above 0 Hz and at most {_LONGEST:.0f} s, not {len(values)} rows at {rate} Hz"
        )
    if isinstance(sense, VisionSettings):
        return _picture(values)
    if isinstance(sense, AudioSettings):
        return _sound(values, rate)
    if isinstance(sense, JointsSettings):
        if values.ndim != 2 or values.shape[1] != len(sense.names) or len(values) < 2:
            raise BadMessage(f"expected positions of shape (steps, {len(sense.names)}), not {values.shape}")
        return Motion(sense.names, np.arange(len(values)) / (rate or _USUAL_RATE), values.astype(float))
    if values.ndim not in (1, 2) or values.shape[-1] != sense.size:
        raise BadMessage(f"expected values of shape ({sense.size},) or (steps, {sense.size}), not {values.shape}")
    rows = np.atleast_2d(values).astype(float)
    return Trace((), np.arange(len(rows)) / (rate or _USUAL_RATE), rows)


def to_sample(signal: Signal, sense: SenseSettings, time: float) -> Sample:
    """One piece of a running stream. For joints or a vector, it is the values at one moment."""
    if not 0 <= time < _LATEST:
        raise BadMessage(f"expected a time in seconds, from 0 on, not {time}")
    stamp = max(nanoseconds(time), 1)  # 0 would mean that it has no stamp.
    if isinstance(sense, VisionSettings | AudioSettings):
        whole = to_signal(signal, sense)
        assert isinstance(whole, Picture | Sound)
        return replace(whole, stamp=stamp)
    values, size = _numbers(signal).astype(float), len(sense.names) if isinstance(sense, JointsSettings) else sense.size
    if values.shape != (size,):
        raise BadMessage(f"expected one moment's values, of shape ({size},), not {values.shape}")
    if isinstance(sense, JointsSettings):
        return Posture(stamp, dict(zip(sense.names, values.tolist(), strict=True)))
    return Reading(stamp, values)


def _numbers(values: Any) -> Array:
    try:
        array = np.asarray(values)
    except ValueError:
        raise BadMessage("expected an array, not rows of different lengths") from None
    if array.dtype.kind not in "iuf" or not array.size or not np.isfinite(array).all():
        raise BadMessage(f"expected an array of finite numbers, not {array.dtype} of shape {array.shape}")
    return array


def _picture(values: Array) -> Picture:
    channels = values.shape[2] if values.ndim == 3 else 1
    if values.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise BadMessage(f"expected pixels of shape (height, width, 3) or (height, width), not {values.shape}")
    top = 1 if values.dtype.kind == "f" else 65535 if values.dtype == np.uint16 else 255
    if values.min() < 0 or values.max() > top:
        raise BadMessage(f"expected {values.dtype} pixels from 0 to {top}, not {values.min():g} to {values.max():g}")
    if values.dtype in (np.uint8, np.uint16):
        pixels = np.ascontiguousarray(CameraFormat().to_bytes(values))
    else:
        pixels = np.ascontiguousarray(np.round(values * (255 / top)), np.uint8)
    layout = {"height": len(pixels), "width": pixels.shape[1], "step": 0}
    return to_picture(SimpleNamespace(data=pixels, encoding={1: "mono8", 3: "rgb8", 4: "rgba8"}[channels], **layout), 0)


def _sound(values: Array, rate: float | None) -> Sound:
    channels = values.shape[1] if values.ndim == 2 else 1
    if rate is None or values.ndim > 2 or channels > min(len(values), 64):
        raise BadMessage(
            "expected (samples, rate), with samples of shape (frames,) or (frames, channels), "
            f"not {values.shape}{' with no rate' * (rate is None)}"
        )
    samples = values.ravel() if values.dtype.kind == "f" else values.ravel() - values.mean()
    scale = 1 if values.dtype.kind == "f" else 2.0 ** (8 * min(values.itemsize, 4) - 1)
    return to_sound(SimpleNamespace(samples=samples / scale, sample_rate=round(rate), channels=channels), 0)
