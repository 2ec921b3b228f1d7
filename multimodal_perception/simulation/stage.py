"""Both simulators' scene. In root_link, in metres: forward is -x, the robot's right is +y, and up is +z."""

import numpy as np

BOARD_CENTRE = np.array([-0.40, 0.08, 0.20])
BOARD_SIZE = (0.30, 0.24)
WRITING_AREA = 0.16
REST = np.array([-0.30, 0.27, 0.05])  # With the pen here, the hand is out of view.
PEN_IN_HAND = np.array([0.11, -0.03, -0.011])
NECK = {"neck_pitch": -0.40, "neck_yaw": -0.13}  # The robot looks at the board.
WIDTH, HEIGHT, FOCAL_LENGTH = 320, 240, 343.1  # The eye camera, in pixels.
