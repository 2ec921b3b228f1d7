"""Tracks to and from the messages between the sense nodes and the binding node."""

from typing import Any

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.nodes.interface import FEATURES
from multimodal_perception.nodes.messages import build
from multimodal_perception.senses import Sense, Track

_LONGEST_CAUSE = 500


def from_track(track: Track, width: int) -> Any:
    spans, ongoing = np.array(track.spans, np.int64), np.array(track.ongoing or (), np.int64)
    times = {"stamps": track.stamps, "spans": spans, "ongoing": ongoing, "now": track.now, "decided": track.decided}
    return build(
        FEATURES, sense=track.sense, rows=track.rows, width=width, arrival=track.arrival, cause=track.cause, **times
    )


def to_track(message: Any, senses: dict[str, Sense]) -> Track:
    """Anyone can publish on the topic, and a sense node may have been started with other settings."""
    if message.sense not in senses or message.width != senses[message.sense].width:
        raise BadMessage(f"the features of {message.sense!r} do not fit this node; give all nodes the same settings")
    stamps, rows = np.asarray(message.stamps), np.asarray(message.rows)
    shaped = len(rows) == len(stamps) * message.width and len(message.spans) % 2 == 0 and len(message.ongoing) in (0, 2)
    if not shaped or not np.isfinite(rows).all() or (np.diff(stamps) < 0).any():
        raise BadMessage(f"the features of {message.sense} are malformed or hold NaN")
    spans = list(zip(message.spans[::2], message.spans[1::2], strict=True))
    ongoing = (message.ongoing[0], message.ongoing[1]) if message.ongoing else None
    times = message.now, message.decided, message.arrival
    return Track(
        message.sense, stamps, rows.reshape(-1, message.width), spans, ongoing, *times, message.cause[:_LONGEST_CAUSE]
    )
