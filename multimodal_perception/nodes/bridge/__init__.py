"""The YARP bridge: the robot's ports to standard topics, and percepts to a port. It never commands the robot."""

import os
import sys

os.environ.setdefault("YARP_QUIET", "1")
try:
    # Before any other library: a YARP from conda-forge needs its own, newer, C++ runtime.
    import yarp  # noqa: F401
except ImportError as error:
    sys.exit(f"error: the bridge needs YARP's Python bindings ({error}); see docs/robot.md, or run `make yarp`")

from multimodal_perception.nodes.bridge.node import main

__all__ = ["main"]
