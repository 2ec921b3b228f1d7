"""The exact search for the two best-matching neurons (equations 1 and 6).

A plain search is limited by reading every weight. Here each vector also has a copy in bytes, and the length of the
error of that copy. By the triangle inequality these give a lower bound on its distance, and the terms of equation 1
are bounded one at a time, the heaviest first. Only neurons that no bound rules out are measured in full.
"""

import numpy as np
from numba import njit

from multimodal_perception.signals.samples import Array

LANES = 32  # Vectors are padded to a multiple of this, so that the loops have no scalar tail.
_SAFETY = 1e-4  # Covers the rounding of single precision in the bounds.
_FAST = {"reassoc", "contract"}


@njit(cache=True)
def quantise(vectors: Array, codes: Array, scales: Array, errors: Array, rows: Array) -> None:
    """Refresh the byte copies of some neurons. The arrays are indexed by (slot, neuron)."""
    for slot in range(len(vectors)):
        for row in rows:
            vector, code = vectors[slot, row], codes[slot, row]
            scale = np.float32(max(np.abs(vector).max() / 127, 1e-30))
            error = 0.0
            for index in range(len(vector)):
                code[index] = np.rint(vector[index] / scale)
                error += (vector[index] - scale * code[index]) ** 2
            scales[slot, row], errors[slot, row] = scale, np.sqrt(error) + 127 * scale * _SAFETY


@njit(cache=True, fastmath=_FAST, inline="always")
def _lower_bound(query: Array, mask: Array, code: Array, scale: np.float32, error: np.float32) -> np.float32:
    total = np.float32(0)
    for index in range(len(code)):
        difference = (query[index] - scale * np.float32(code[index])) * mask[index]
        total += difference * difference
    return max(np.sqrt(total) * np.float32(1 - _SAFETY) - error, np.float32(0)) ** 2


@njit(cache=True, fastmath=_FAST)
def _distance(query: Array, mask: Array, alphas: Array, vectors: Array, row: int) -> float:
    total = 0.0
    for slot in range(len(alphas)):
        wanted, vector, part = query[slot], vectors[slot, row], 0.0
        for index in range(len(vector)):
            part += (np.float64(wanted[index] - vector[index]) * mask[index]) ** 2
        total += alphas[slot] * part
    return total


@njit(cache=True, fastmath=_FAST)
def best_two(
    query: Array, mask: Array, alphas: Array, vectors: Array, codes: Array, scales: Array, errors: Array, count: int
) -> tuple[int, float, int, float]:
    """The rows and distances of the best and the second best of `count` >= 2 neurons, on the dimensions in `mask`."""
    bounds, head, first_codes = np.empty(count, np.float32), query[0], codes[0]
    for row in range(count):
        bounds[row] = _lower_bound(head, mask, first_codes[row], scales[0, row], errors[0, row])
    # The two lowest bounds are good guesses, and give a tight limit from the start.
    best = int(bounds.argmin())
    bounds[best] = np.inf
    second = int(bounds.argmin())
    bounds[second] = np.inf
    least, limit = _distance(query, mask, alphas, vectors, best), _distance(query, mask, alphas, vectors, second)
    if limit < least:
        best, least, second, limit = second, limit, best, least
    for row in range(count):
        bound, slot = alphas[0] * bounds[row], 1
        while bound < limit and slot < len(alphas):
            bound += alphas[slot] * _lower_bound(
                query[slot], mask, codes[slot, row], scales[slot, row], errors[slot, row]
            )
            slot += 1
        if bound < limit:
            distance = _distance(query, mask, alphas, vectors, row)
            if distance < least:
                best, least, second, limit = row, distance, best, least
            elif distance < limit:
                second, limit = row, distance
    return best, least, second, limit
