"""Sends a simulated lesson over YARP ports, as an iCub would, and prints each percept that comes back.

Its arguments are the episodes and the speed; then `room` for that lesson, and `deaf` if no percepts will come.
"""

import yarp  # isort: skip  (It needs its own C++ runtime, so it comes first.)

import ctypes
import sys
import time

import numpy as np

from multimodal_perception.simulation import room
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, perform

EPISODES, SPEED, IS_ROOM = int(sys.argv[1]), float(sys.argv[2]), "room" in sys.argv

yarp.Network.init()
ports = {"joints": yarp.BufferedPortBottle(), "vision": yarp.BufferedPortImageRgb(), "audio": yarp.BufferedPortSound()}
for port, name in zip(
    ports.values(), ["/icub/right_arm/state:o", "/icub/cam/left", "/microphone/audio:o"], strict=True
):
    assert port.open(name)
percepts = yarp.BufferedPortBottle()
percepts.setStrict()
assert percepts.open("/module/percept:i")
assert "deaf" in sys.argv or yarp.Network.connect("/multimodal_perception/robot/percept:o", "/module/percept:i")
if IS_ROOM:
    del ports["joints"]
    samples = room.perform(room.showings(room.load_room_material(None), EPISODES, 0), 0)
else:
    samples = perform(exercises(load_material(None), EPISODES, 0), 0)
next(samples)
while not all(port.getOutputCount() for port in ports.values()):
    time.sleep(0.01)

began = time.monotonic()
for count, (kind, arrival, sample) in enumerate(samples):
    time.sleep(max(began + (arrival / 1e9 - 1) / SPEED - time.monotonic(), 0))
    data = ports[kind].prepare()
    if kind == "joints":
        data.fromString(" ".join(f"{angle:.5f}" for angle in np.degrees(list(sample.positions.values()))))
    elif kind == "vision":
        data.resize(*sample.pixels.shape[1::-1])
        ctypes.memmove(int(data.getRawImage()), sample.pixels.tobytes(), sample.pixels.size)
    else:
        data.resize(len(sample.samples), 1)
        data.setFrequency(sample.rate)
        values = yarp.ShortVector((sample.samples * 32767).astype(int).tolist())
        data.vecNonInterleaved2Sound(values, len(values), 1)
    ports[kind].setEnvelope(yarp.Stamp(count, arrival / 1e9))
    ports[kind].writeStrict()
while percepts.getPendingReads():
    print(percepts.read().toString())
