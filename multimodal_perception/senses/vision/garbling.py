"""Signs that a picture was decoded in an encoding that is not its own."""

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array

_ROWS = 24
_VISIBLE = 3.0  # Levels of 255.


def garbling(pixels: Array) -> str | None:
    """In a true picture, the nearer two pixels are, the more alike they are, and brightness varies more than colour."""
    rows = pixels[:: max(len(pixels) // _ROWS, 1)].astype(np.float32)
    if rows.shape[1] < 32:
        return None
    near, *periods, far = (np.abs(rows[:, lag:] - rows[:, :-lag]).mean() for lag in (1, 2, 3, 4, rows.shape[1] // 4))
    if near > 1.5 * min(periods) + _VISIBLE:
        return "their columns alternate, as in a Bayer mosaic or YUV that is labelled as something else"
    if near > max(0.7 * far, 15 * _VISIBLE):
        return "they are all noise, as when the byte order is wrong"
    _, red, blue = np.moveaxis(cv2.cvtColor(rows, cv2.COLOR_RGB2YCrCb) - [0, 0.5, 0.5], 2, 0)
    if np.mean((red * blue > 0) & (np.minimum(abs(red), abs(blue)) > 8 * _VISIBLE)) > 0.5 and np.ptp(rows) > 200:
        return "they are all green and magenta, as when UYVY and YUYV are confused"
    return None
