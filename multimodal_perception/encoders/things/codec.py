"""From the looks of an episode to its things, with one pass of DINOv2 over the middle look."""

from dataclasses import replace

import cv2
import numpy as np

from multimodal_perception.encoders.codec import PartsCodec
from multimodal_perception.encoders.runtime import Network
from multimodal_perception.encoders.things.outlines import COLOURS, Outline, crop, outline_in, outline_of
from multimodal_perception.encoders.things.regions import attention, distinct, propose
from multimodal_perception.encoders.things.tracking import followed
from multimodal_perception.encoders.things.viewfinder import Viewfinder
from multimodal_perception.senses import RoomSense
from multimodal_perception.senses.vision.looks import CELL, Look
from multimodal_perception.signals.parts import Parts
from multimodal_perception.signals.samples import Array, unit_rows

_CELL = 17  # Pixels of a look to one patch.
_COLOUR = 0.55  # The weight of a thing's colours beside its patches: DINOv2 is weak on colour.
_FULL = 26.0  # The score of a thing that could hardly be more salient.
_MOVING = 0.3  # A thing with less motion has shown no other views.
_VIEW = 8  # The most patches across another view.


class ThingsCodec(PartsCodec):
    sense: RoomSense
    axes = 2

    def __init__(self, sense: RoomSense, device: str = "cpu") -> None:
        self._network = Network("Patches", sense.settings.encoder, device, int8=True)
        self._viewfinder: Viewfinder | None = None
        self._patch = self._network.config["patch_size"]
        super().__init__(sense, self._network.config["hidden_size"] + COLOURS)

    def parts(self, features: Array, continues: bool = False) -> Parts:
        return self._in_picture(self._things([Look.from_row(row) for row in features]))

    def glance(self, features: Array) -> Parts:
        look = self.sense.middle(features)
        if not (parts := self._viewfinder and self._viewfinder.follow(look.pixels)):
            self._viewfinder = Viewfinder(look.pixels, parts := self._things([look]))
        return self._in_picture(parts)

    def _in_picture(self, parts: Parts) -> Parts:
        return replace(parts, places=self.sense.in_picture(parts.places).astype(np.float32))

    def _things(self, looks: list[Look]) -> Parts:
        """The thing attended to comes first. If it moves, its code is the mean of its first, middle and last views."""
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
        boxes = (np.array([each.box for each in outlines]) / np.tile(look.pixels.shape[1::-1], 2)).clip(0, 1)
        return Parts.of(codes, (scores[kept] / _FULL).clip(0.05, 1), boxes)

    def cut_out(self, features: Array, place: Array) -> Array:
        look = self.sense.middle(features)
        outline = outline_in(self.sense.in_look(place, look), look.pixels)
        return outline.cut_out(look.pixels, self.sense.settings.size).ravel() / np.float32(255)

    def _view(self, outline: Outline, look: Look) -> Array:
        """Only the thing's window is encoded."""
        across = min(round((outline.window[2:] - outline.window[:2]).mean() / _CELL) + 1, _VIEW)
        pixels = crop(look.pixels, outline.window, across * self._patch)
        cover = cv2.resize(outline.mask.astype(np.float32), (across, across), interpolation=cv2.INTER_AREA)
        return _code(np.tensordot(cover**2, self._patches(pixels, across, across), 2), outline, look)

    def _patches(self, pixels: Array, columns: int, rows: int) -> Array:
        """(rows, columns, size), each of unit length."""
        resized = cv2.resize(pixels, (columns * self._patch, rows * self._patch), interpolation=cv2.INTER_AREA)
        return unit_rows(self._network(resized)).reshape(rows, columns, -1)


def _code(patch: Array, outline: Outline, look: Look) -> Array:
    return np.append(patch / np.linalg.norm(patch), _COLOUR * outline.colours(look.pixels))
