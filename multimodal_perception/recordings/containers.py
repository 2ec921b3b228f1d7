"""Video, and the sound files that libsndfile cannot read, through FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.signals.samples import Array


def video_frames(path: Path) -> Iterator[Array]:
    """RGB frames, up to any damage."""
    with suppress(BadMessage), _opened(path) as container:
        for stream in container.streams.video[:1]:
            yield from (frame.to_ndarray(format="rgb24") for frame in container.decode(stream))


def sound_blocks(path: Path) -> Iterator[tuple[Array, int]]:
    """Each block of samples, as (frames, channels), with its rate."""
    import av

    with _opened(path) as container:
        if not container.streams.audio:
            raise BadMessage("it holds no sound")
        to_floats = av.AudioResampler(format="flt")
        for frame in container.decode(audio=0):
            for block in to_floats.resample(frame):
                yield np.reshape(block.to_ndarray(), (block.samples, -1)), block.sample_rate


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import av  # Few recordings need it, and it is slow to load.

    try:
        # With no protocol allowed, a playlist under such a name cannot make FFmpeg open anything else.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            yield container
    except av.FFmpegError as error:
        raise BadMessage(error.strerror) from None
