"""The iCub's axes, in the order in which its YARP ports send them."""

import re

_ARM = (
    "shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow", "wrist_prosup", "wrist_pitch", "wrist_yaw",
    "hand_finger", "thumb_oppose", "thumb_proximal", "thumb_distal", "index_proximal", "index_distal",
    "middle_proximal", "middle_distal", "pinky",
)  # fmt: skip
_PARTS = {
    "right_arm": tuple(f"r_{axis}" for axis in _ARM),
    "left_arm": tuple(f"l_{axis}" for axis in _ARM),
    "head": ("neck_pitch", "neck_roll", "neck_yaw", "eyes_tilt", "eyes_version", "eyes_vergence"),
}
RIGHT_ARM = _PARTS["right_arm"][:7]
"""Without the fingers."""


def axis_names(port: str, count: int) -> tuple[str, ...]:
    """For a port such as /icub/head/state:o. The axes of a part that we do not know are numbered."""
    words = port.strip("/").split("/")
    known = next((_PARTS[word] for word in words if word in _PARTS), ())
    part = words[-2] if len(words) > 1 else words[0]
    return known[:count] if count <= len(known) else tuple(f"{part}_{index}" for index in range(count))


def is_state_port(port: str) -> bool:
    """Whether a port, or a folder named after one, is a control board's. A Cartesian controller's holds a pose."""
    return bool(re.search(r"(?i)(\b|_)state(ext)?([:_]o)?(_\d+)?$", port)) and "cartesian" not in port.lower()


def is_part(name: str, axes: int) -> bool:
    """Whether so many values under this name are plainly a part of the body. Simulated arms have seven."""
    return name in _PARTS and axes in (len(_PARTS[name]), len(_PARTS[name][:7]))
