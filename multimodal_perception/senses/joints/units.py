"""Tells degrees from radians."""

import math
from collections.abc import Collection

LIMB = 5  # Fewer joints may all be wheels, which turn as far in radians.


def seem_degrees(positions: Collection[float]) -> bool:
    """Whether a third of the joints, and two if there are two, stand beyond two turns but within 360."""
    beyond = sum(4 * math.pi < abs(position) <= 360 for position in positions)
    return beyond >= max(len(positions) / 3, min(len(positions), 2), 1)
