"""From the looks of an episode to its things, with one pass of DINOv2 over the middle look."""

import cv2
import numpy as np
import torch
from torch.nn.functional import normalize

from multimodal_perception.encoders.codec import PartsCodec
from multimodal_perception.encoders.hub import as_batch, load_pretrained
from multimodal_perception.encoders.things.outlines import COLOURS, Outline, crop, outline_in, outline_of
from multimodal_perception.encoders.things.regions import attention, distinct, propose
from multimodal_perception.encoders.things.tracking import followed
from multimodal_perception.senses import RoomSense
from multimodal_perception.senses.vision.looks import CELL, Look
from multimodal_perception.signals.parts import Parts
from multimodal_perception.signals.samples import Array

_CELL = 17  # Pixels of a look to one patch.
_COLOUR = 0.55  # The weight of a thing's colours beside its patches: DINOv2 is weak on colour.
_FULL = 26.0  # The score of a thing that could hardly be more salient.
_MOVING = 0.3  # A thing with less motion has shown no other views.
_VIEW = 8  # The most patches across another view.
# Where the processor has this half precision, it is twice as quick, at a cosine of 0.9999.
_BFLOAT16 = hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class ThingsCodec(PartsCodec):
    sense: RoomSense
    axes = 2

    def __init__(self, sense: RoomSense) -> None:
        self._model = load_pretrained(sense.settings.encoder, ("dinov2",))
        super().__init__(sense, self._model.config.hidden_size + COLOURS)

    def parts(self, features: Array, continues: bool = False) -> Parts:
        """The thing attended to comes first. If it moves, its code is the mean of its first, middle and last views."""
        looks = [Look.from_row(row) for row in features]
        look = looks[middle := len(looks) // 2]
        patches = self._patches(look.pixels, *(round(side / _CELL) for side in look.pixels.shape[1::-1]))
        masks, objectness = propose(patches, look.pixels)
        drawn = attention(masks, (look.motion + np.mean([each.motion for each in looks], axis=0)) / 2)
        # Motion counts less in choosing the regions than in ranking them, or an arm would crowd out what lies still.
        scores = objectness + drawn
        kept = sorted(distinct(masks, objectness + drawn / 2), key=lambda at: -scores[at])
        outlines = [outline_of(masks[at], look.pixels) for at in kept]
        codes = np.array(
            [_code(patches[masks[at]].mean(axis=0), each, look) for at, each in zip(kept, outlines, strict=True)]
        )
        attended = outlines[0]
        if (
            middle
            and Outline(attended.window / CELL, attended.mask).within(look.motion)[attended.mask].mean() > _MOVING
        ):
            ends = [(followed(attended, looks, middle, end), looks[end]) for end in (0, len(looks) - 1)]
            codes[0] = np.mean([codes[0], *(self._view(outline, each) for outline, each in ends if outline)], axis=0)
        boxes = self.sense.in_picture(np.array([each.box for each in outlines]), look)
        return Parts.of(codes, (scores[kept] / _FULL).clip(0.05, 1), boxes)

    def cut_out(self, features: Array, place: Array) -> Array:
        look = self.sense.middle(features)
        outline = outline_in(self.sense.in_look(place, look), look.pixels)
        return outline.cut_out(look.pixels, self.sense.settings.size).ravel() / np.float32(255)

    def _view(self, outline: Outline, look: Look) -> Array:
        """Only the thing's window is encoded."""
        across = min(round((outline.window[2:] - outline.window[:2]).mean() / _CELL) + 1, _VIEW)
        pixels = crop(look.pixels, outline.window, across * self._model.config.patch_size)
        cover = cv2.resize(outline.mask.astype(np.float32), (across, across), interpolation=cv2.INTER_AREA)
        return _code(np.tensordot(cover**2, self._patches(pixels, across, across), 2), outline, look)

    def _patches(self, pixels: Array, columns: int, rows: int) -> Array:
        """(rows, columns, size), each of unit length."""
        side = self._model.config.patch_size
        batch = as_batch(cv2.resize(pixels, (columns * side, rows * side), interpolation=cv2.INTER_AREA)[None])
        with torch.autocast("cpu", enabled=_BFLOAT16):
            tokens = self._model(batch).last_hidden_state[0, -rows * columns :]
        return normalize(tokens.float()).reshape(rows, columns, -1).numpy()


def _code(patch: Array, outline: Outline, look: Look) -> Array:
    return np.append(patch / np.linalg.norm(patch), _COLOUR * outline.colours(look.pixels))
