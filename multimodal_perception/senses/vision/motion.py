"""Tells what moves by itself from the camera's own motion: optical flow, less a homography fitted to most of it."""

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array

_FADING = 1.5  # Seconds. A thing that has been put down still draws attention for about this long.
_SLOW = 0.5  # Pixels. What strays less from the camera's motion is still.
_CUT = 0.5  # If flow explains less of the picture than this, the view has jumped.
_MISMATCH = 0.05  # Of log brightness, less its local mean.


class MotionMap:
    """Give it small grey pictures in their order.

    `moved` is from 0 to 1 for each pixel, and is carried along with the picture. `flow` leads from each pixel to where
    it was when `flow` was last zeroed. `shift` is how far the camera has just turned, as a share of the picture.
    """

    def __init__(self, grey: Array) -> None:
        self._places = np.mgrid[: len(grey), : grey.shape[1]][::-1].transpose(1, 2, 0).astype(np.float32)
        self._grey, self._contrast = grey, _contrast(grey)
        self.moved = np.zeros(grey.shape, np.float32)
        self.flow = np.zeros((*grey.shape, 2), np.float32)
        self.shift = np.zeros(2)

    def add(self, grey: Array, seconds: float) -> None:
        contrast, flow = _contrast(grey), optical_flow(grey, self._grey)
        sources = self._places + flow
        some = np.s_[3::6, 3::6]
        camera, inliers = cv2.findHomography(
            self._places[some].reshape(-1, 2), sources[some].reshape(-1, 2), cv2.RANSAC, _SLOW, maxIters=50
        )
        if camera is None or inliers.mean() < _CUT:
            self.moved, self.flow, self.shift = 0 * self.moved, 0 * self.flow, np.ones(2)
        else:
            still = cv2.perspectiveTransform(self._places, camera)
            # Flow is a guess on a bare wall, so the pixels must also differ from what the camera's motion predicts.
            errors = [_blurred(np.abs(contrast - warped(self._contrast, each)), 5) for each in (still, sources)]
            strays = np.hypot(*(sources - still).transpose(2, 0, 1)) > _SLOW
            appears = errors[0] > _MISMATCH + _blurred(np.abs(contrast), 5) / 2  # Sharp edges never match exactly.
            moves = (strays & (errors[0] > 1.3 * errors[1] + 0.004)) | appears
            moves &= ((still >= 0) & (still <= self._places[-1, -1])).all(axis=2)
            share = 1 - np.exp(-seconds / _FADING)
            carried = warped(self.moved, sources)
            self.moved = (carried + share * np.where(moves, 4 * (1 - carried), -carried)).clip(0, 1).astype(np.float32)
            self.flow = flow + warped(self.flow, sources)
            self.shift = (still - self._places).mean(axis=(0, 1)) / grey.shape[::-1]
        self._grey, self._contrast = grey, contrast


def optical_flow(grey: Array, before: Array) -> Array:
    """From each pixel to where it was before."""
    estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    estimator.setFinestScale(1)
    estimator.setPatchStride(3)
    return estimator.calc(grey, before, None)  # type: ignore[call-overload]


def _contrast(grey: Array) -> Array:
    """It stays the same as the light changes."""
    logarithm = cv2.log(grey + np.float32(20))
    return logarithm - _blurred(logarithm, 21)


def _blurred(image: Array, side: int) -> Array:
    return cv2.blur(image, (side, side))


def warped(image: Array, sources: Array) -> Array:
    return cv2.remap(image, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
