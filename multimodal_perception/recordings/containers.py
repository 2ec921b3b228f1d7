"""Video, and the sound files that libsndfile cannot read, through FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.signals.samples import Array


def video_frames(path: Path) -> Iterator[Array]:
    """RGB frames as they are stored, up to any damage."""
    with suppress(BadMessage), opened(path) as container:
        for stream in container.streams.video[:1]:
            yield from (frame.to_ndarray(format="rgb24") for frame in container.decode(stream))


def sound_blocks(path: Path) -> Iterator[tuple[Array, int]]:
    """Each block of samples, as (frames, channels), with its rate."""
    with opened(path) as container:
        if not container.streams.audio:
            raise BadMessage("it holds no sound")
        to_floats = ToFloats()
        yield from ((to_floats(frame), frame.sample_rate) for frame in container.decode(audio=0))


class ToFloats:
    """Audio frames of any sample format to (frames, channels), with full scale at 1."""

    def __init__(self) -> None:
        self._form: object = None

    def __call__(self, frame: Any) -> Array:
        import av

        if (form := (frame.format.name, frame.layout.name, frame.sample_rate)) != self._form:
            self._form, self._resampler = form, av.AudioResampler(format="flt")  # It takes only its first frame's form.
        (block,) = self._resampler.resample(frame)  # At the same rate it holds nothing back.
        return np.reshape(block.to_ndarray(), (block.samples, -1))


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A PyAV container. FFmpeg's errors leave the block as BadMessage."""
    import av  # Few recordings need it, and it is slow to load.

    try:
        # With no protocol allowed, a playlist under such a name cannot make FFmpeg open anything else.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            yield container
    except (av.FFmpegError, OSError) as error:  # A damaged offset fails in the file's own seek.
        raise BadMessage(error.strerror) from None
    except UnicodeDecodeError:  # From the PyAV that Python 3.10 gets.
        raise BadMessage("its tags are not UTF-8") from None
