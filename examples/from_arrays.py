"""Learn three things from pictures and sounds held in NumPy arrays, then hear one and imagine its picture."""

import numpy as np

from multimodal_perception import Perception

RATE = 16_000
random = np.random.default_rng(0)


def thing(kind: int) -> dict:
    """A coloured square, and a tone that goes with its colour."""
    picture = random.integers(170, 200, (64, 64, 3), dtype=np.uint8)
    picture[16:48, 16:48] = np.roll([220, 30, 30], kind)
    time = np.arange(RATE // 2) / RATE
    tone = np.hanning(len(time)) * np.sin(2 * np.pi * random.uniform(0.97, 1.03) * 400 * 2**kind * time)
    return {"vision": picture, "audio": (tone, RATE)}


robot = Perception("scene")
for kind in random.integers(3, size=60):
    robot.learn(**thing(kind))
for kind, name in enumerate(["red", "green", "blue"]):
    robot.name(robot.perceive(**thing(kind)).class_id, name)

robot.save("things.safetensors")
robot = Perception.load("things.safetensors")
sound = thing(1)["audio"]
print("That sounds", robot.perceive(audio=sound).class_name)
print("I imagine the colour", robot.reconstruct(audio=sound)["vision"].pixels[16, 16])
