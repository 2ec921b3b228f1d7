"""Values over time as a square RGB picture."""

import colorsys

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array

COLOURS = (
    (0, 114, 178), (230, 159, 0), (0, 158, 115), (213, 94, 0), (204, 121, 167),
    (86, 180, 233), (110, 80, 160), (140, 150, 30), (140, 86, 75), (90, 90, 90),
)  # fmt: skip
_SUBPIXEL_BITS = 4


def colour_of(class_id: int) -> tuple[int, ...]:
    """A concept keeps its colour. Beyond the palette, hues are a golden angle apart. Unknown is grey."""
    if class_id < len(COLOURS) - 1:
        return COLOURS[max(class_id, -1)]
    return tuple(round(255 * each) for each in colorsys.hls_to_rgb(class_id * 0.382 % 1, 0.42, 0.6))


def heat_map(levels: Array, side: int) -> Array:
    grey = cv2.resize((levels.T[::-1].clip(0, 1) * 255).astype(np.uint8), (side, side), interpolation=cv2.INTER_LINEAR)
    return cv2.cvtColor(cv2.applyColorMap(grey, cv2.COLORMAP_MAGMA), cv2.COLOR_BGR2RGB)


def curves(rows: Array, side: int) -> Array:
    image = np.full((side, side, 3), 255, np.uint8)
    heights = 0.92 - 0.84 * (rows - rows.min()) / (np.ptp(rows) or 1)
    for index, curve in enumerate(heights.T):
        points = np.column_stack([np.linspace(0.05, 0.95, len(curve)), curve]) * side * 2**_SUBPIXEL_BITS
        colour = COLOURS[index % len(COLOURS)]
        cv2.polylines(image, [points.astype(np.int32)], False, colour, 2, cv2.LINE_AA, _SUBPIXEL_BITS)
    return image
