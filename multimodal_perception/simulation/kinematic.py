"""The kinematic iCub: its joints, eye and microphone during a lesson."""

from collections.abc import Iterable, Iterator

import numpy as np

from multimodal_perception.recordings.labels import Label
from multimodal_perception.signals.icub import RIGHT_ARM
from multimodal_perception.signals.samples import SECOND, Array, Picture, Posture, Sample, Sound
from multimodal_perception.simulation.arm import Arm
from multimodal_perception.simulation.eye import Eye
from multimodal_perception.simulation.lesson import AUDIO_RATE, RATE, STEP, Exercise, soundtrack
from multimodal_perception.simulation.stage import REST

BEGINNING = SECOND  # A stamp of zero would mean "no stamp".

_FRAME_STEPS = RATE // 10
_SAMPLES_PER_STEP = AUDIO_RATE // RATE
_ENCODER_NOISE = 0.0005


def timetable(lesson: Iterable[Exercise]) -> Iterator[tuple[int, Exercise]]:
    """Each exercise with the time at which it begins."""
    begins = BEGINNING
    for exercise in lesson:
        yield begins, exercise
        begins += len(exercise.pen) * STEP


def labels_of(lesson: Iterable[Exercise]) -> list[Label]:
    return [exercise.labelled(begins) for begins, exercise in timetable(lesson)]


class KinematicICub:
    def __init__(self, seed: int) -> None:
        self._random = np.random.default_rng([seed, 1])
        self._arm = Arm()
        self._eye = Eye(self._arm)
        self._angles = self._arm.settle(REST)

    def perform(self, begins: int, exercise: Exercise) -> Iterator[tuple[str, int, Sample]]:
        """Each sample with its kind of sense and the time at which a driver would send it."""
        angles = self._arm.follow(exercise.pen, self._angles)
        self._angles = angles[-1]
        measured = (angles + self._random.normal(0, _ENCODER_NOISE, angles.shape)).tolist()
        sound = soundtrack(exercise, self._random)
        inked = 0
        for step, posture in enumerate(measured):
            now = begins + step * STEP
            yield "joints", now, Posture(now, dict(zip(RIGHT_ARM, posture, strict=True)))
            if step % _FRAME_STEPS == _FRAME_STEPS - 1:
                self._ink(exercise, angles, inked, step + 1)
                inked = step
                first, last = exercise.wipe
                wiped = min((step - first) / (last - first), 1) if step >= first else None
                yield "vision", now, Picture(now, self._eye.look(angles[step], wiped))
                since = step + 1 - _FRAME_STEPS
                chunk = sound[since * _SAMPLES_PER_STEP : (step + 1) * _SAMPLES_PER_STEP]
                yield "audio", now + STEP, Sound(begins + since * STEP, chunk, AUDIO_RATE)

    def _ink(self, exercise: Exercise, angles: Array, first: int, last: int) -> None:
        """The ink follows the hand, not the plan."""
        steps = first + np.flatnonzero(exercise.touching[first:last])
        if len(steps):
            self._eye.write(np.array([self._arm.landmarks(angles[step])[-1] for step in steps]), exercise.ink)
