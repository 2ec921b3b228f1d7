"""A sense of your own: reduce its signal to a few numbers, and declare them as a `vector` sense.

Here a fingertip rubs a surface, and the numbers are the power of its vibration in eight bands. On a robot, publish them
as a std_msgs/Float64MultiArray on the sense's topic.
"""

import numpy as np
from scipy.signal import welch

from multimodal_perception import Perception

random = np.random.default_rng(0)


def texture(vibration: np.ndarray) -> np.ndarray:
    return np.log10(welch(vibration, nperseg=16)[1][1:])


def surface(rough: bool) -> dict:
    vibration = np.convolve(random.normal(size=2000), [1, -0.8] if rough else [1, 0.8])
    picture = random.normal(0.5, 0.15 if rough else 0.02, (32, 32)).clip(0, 1) * (0.6 if rough else 1)
    return {"touch": texture(vibration), "vision": picture}


robot = Perception("scene", {"senses.audio": None, "senses.touch": {"kind": "vector", "size": 8, "topic": "texture"}})
for rough in random.random(60) < 0.5:
    robot.learn(**surface(rough))
robot.name(robot.perceive(**surface(rough=True)).class_id, "sandpaper")
print("With my eyes shut, that feels like", robot.perceive(touch=surface(rough=True)["touch"]).class_name)
