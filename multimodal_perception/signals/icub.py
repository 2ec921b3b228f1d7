"""The iCub's axes, in the order in which its YARP ports send them."""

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
