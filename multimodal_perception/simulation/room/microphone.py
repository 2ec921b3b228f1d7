"""Mixes what the ear hears: the sentence with its reverberation, a fan, and the neck's motors."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import fftconvolve, lfilter

from multimodal_perception.signals.samples import SECOND, Array, Sound
from multimodal_perception.simulation.room.plan import FRAME_RATE, TICK, TURN_TIME, Showing
from multimodal_perception.simulation.room.speech import RATE

_SPEECH = 0.05  # Root mean square, with full scale at 1.
_FAN_POLE = 0.85
_FAST_PAN = 20  # Pixels a second at which the motors are at their loudest.


class Microphone:
    def __init__(self, seed: int) -> None:
        self._random = random = np.random.default_rng([seed, 3])
        self._fan_level, self._motor_level = _SPEECH * 10 ** (-random.uniform([17, 15], [20, 18]) / 20)
        self._hum, self._whine = random.uniform(90, 180), random.uniform(700, 1300)  # In Hz.
        # What carries over from one showing to the next.
        self._echo, self._fan_state, self._phase = np.zeros(0), np.zeros(1), 0.0

    def record(self, showing: Showing) -> Iterator[Sound]:
        """A chunk for each frame, through a 16-bit converter."""
        time = showing.begins / SECOND + np.arange(showing.frames * RATE // FRAME_RATE) / RATE
        sound = self._voice(showing, len(time)) + self._fan(time) + self._motors(showing, time)
        samples = (np.round(sound.clip(-1, 1) * 2**15) / 2**15).astype(np.float32)
        for index, chunk in enumerate(np.split(samples, showing.frames)):
            yield Sound(showing.begins + index * TICK, chunk, RATE)

    def _voice(self, showing: Showing, length: int) -> Array:
        dry, start = showing.sentence.samples, round(showing.speaks * RATE)
        wet = fftconvolve(dry, showing.scene.response)
        wet *= _SPEECH * 10 ** (self._random.uniform(-2, 2) / 20) / max(wet[: len(dry)].std(), 1e-9)
        sound = np.zeros(max(length, start + len(wet), len(self._echo)))
        sound[: len(self._echo)] = self._echo
        sound[start : start + len(wet)] += wet
        self._echo = sound[length:]
        return sound[:length]

    def _fan(self, time: Array) -> Array:
        hiss = self._random.normal(0, np.sqrt(1 - _FAN_POLE**2), len(time))
        rush, self._fan_state = lfilter([1], [1, -_FAN_POLE], hiss, zi=self._fan_state)
        return self._fan_level * (0.95 * rush + 0.45 * np.sin(2 * np.pi * self._hum * time))

    def _motors(self, showing: Showing, time: Array) -> Array:
        """They grow louder and higher with the head's speed."""
        coarse = time[:: RATE // 100]
        speed = np.linalg.norm(np.gradient(showing.scene.pan.at(coarse[:, None]), coarse, axis=0), axis=1) / _FAST_PAN
        if showing.turn:
            speed += 2 * np.sin(np.pi * np.minimum((coarse - coarse[0]) / TURN_TIME, 1))
        speed = np.interp(time, coarse, speed)
        phase = self._phase + 2 * np.pi * np.cumsum(self._whine * (0.6 + 0.4 * speed)) / RATE
        self._phase = phase[-1] % (2 * np.pi)
        return self._motor_level * np.minimum(speed, 1) * (1.3 * np.sin(phase) + 0.55 * np.sin(2 * phase))
