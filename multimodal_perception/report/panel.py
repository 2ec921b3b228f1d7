"""The live panel: one picture of the latest episode."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from multimodal_perception.senses import RoomSense, Sense
from multimodal_perception.senses.drawing import COLOURS, colour_of
from multimodal_perception.senses.vision.looks import Look
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import Array

_SIDE, _GAP, _LEFT, _TOP = 160, 12, 104, 146
_PAPER, _INK, _FAINT, _EMPTY, _ALARM = (248, 248, 246), (28, 32, 38), (104, 110, 120), (228, 229, 230), COLOURS[3]


def draw_panel(
    senses: Mapping[str, Sense], percepts: Sequence[Percept], sensed: Mapping[str, Array], imagined: Mapping[str, Array]
) -> Array:
    """RGB pixels. `sensed` and `imagined` are features by sense. The first percept is the one that is described."""
    percept = percepts[0]
    width = _LEFT + max(len(senses), 3) * (_SIDE + _GAP) + _GAP // 2
    image = Image.new("RGB", (width, _TOP + 2 * (_SIDE + _GAP) + _GAP // 2), _PAPER)
    pen = ImageDraw.Draw(image)
    _write(pen, 16, 44, percept.class_name, 30, _INK, width - 32)
    meters = {"confidence": percept.confidence, "novelty": percept.novelty, "surprise": percept.surprise}
    for column, (name, value) in enumerate(meters.items()):
        left = _LEFT + column * (_SIDE + _GAP)
        _write(pen, left, 80, f"{name} {value:.2f}", 15, _INK)
        pen.rectangle((left, 88, left + _SIDE - 1, 97), _EMPTY)
        pen.rectangle((left, 88, left + value * (_SIDE - 1), 97), _ALARM if column and value > 0.5 else COLOURS[0])
    for row, (title, features) in enumerate({"sensed": sensed, "imagined": imagined}.items()):
        top = _TOP + row * (_SIDE + _GAP)
        _write(pen, 16, top + _SIDE // 2 + 5, title, 15, _FAINT)
        for column, (name, sense) in enumerate(senses.items()):
            left, odd = _LEFT + column * (_SIDE + _GAP), name == percept.odd_sense and not row
            if not row:
                _write(pen, left, top - 9, name + " (the odd one)" * odd, 15, _ALARM if odd else _FAINT, _SIDE)
            if name in features:
                image.paste(Image.fromarray(sense.draw(features[name], _SIDE)), (left, top))
            if name in features and isinstance(sense, RoomSense) and not row:
                _frame(pen, sense, sense.middle(features[name]), percepts, (left, top))
            box = (left, top, left + _SIDE - 1, top + _SIDE - 1)
            pen.rectangle(box, None if name in features else _EMPTY, _ALARM if odd else _EMPTY, 3 if odd else 1)
    return np.asarray(image)


def _frame(
    pen: ImageDraw.ImageDraw, sense: RoomSense, look: Look, percepts: Sequence[Percept], corner: tuple[int, int]
) -> None:
    """A box and a name for each thing that was seen."""
    for percept in (each for each in reversed(percepts) if each.box):
        shares = sense.in_look(np.array(percept.box), look) / np.tile(look.pixels.shape[1::-1], 2)
        left, top, right, bottom = (np.tile(corner, 2) + shares * (_SIDE - 1)).astype(int).tolist()
        colour, room = colour_of(percept.class_id), corner[0] + _SIDE - left - 2
        width = min(round(_font(_fonts()[0], 11).getlength(percept.class_name)) + 3, room)
        pen.rectangle((left, top, right, bottom), None, colour, 2)
        pen.rectangle((left, top, left + max(width, 0), top + 13), colour)
        _write(pen, left + 2, top + 11, percept.class_name, 11, _PAPER, room)


def _write(
    pen: ImageDraw.ImageDraw, left: int, base: int, text: str, size: int, colour: tuple[int, ...], room: int = 10**4
) -> None:
    """Each character in a font that has it; or, where the machine has none, as its escape."""
    x = float(left)
    for character in text:
        file = _font_with(character)
        font, shown = _font(file or _fonts()[0], size), character if file else ascii(character)[1:-1]
        if x + font.getlength(shown) > left + room:
            return
        pen.text((x, base), shown, colour, font, anchor="ls")
        x += font.getlength(shown)


@cache
def _fonts() -> list[str]:
    return [str(font_manager.findfont("DejaVu Sans")), *sorted(font_manager.findSystemFonts())]


@cache
def _font_with(character: str) -> str | None:
    for file in _fonts():
        try:
            if (font := font_manager.get_font(file)).scalable and font.get_char_index(ord(character)):
                return file
        except (OSError, RuntimeError):  # Not a font that FreeType reads.
            continue
    return None


_font = cache(ImageFont.truetype)
