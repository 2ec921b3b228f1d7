"""What the benchmarks share."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np


def arguments(description: str | None, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of real data")
    parser.add_argument("--out", type=Path, default=Path("out/bench"), help="for bags, caches and figures")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--first-seed", type=int, default=0, help="final figures take seeds that chose no setting")
    parser.add_argument("--validation", action="store_true", help="leave the test data unseen, to choose settings")
    parser.add_argument("--jobs", type=int, default=-1, help="processes for runs that are not timed")
    return parser


def seeds_of(given: argparse.Namespace) -> range:
    return range(given.first_seed, given.first_seed + given.seeds)


def spread(values: Iterable[float], digits: int = 3) -> str:
    """The median, with the range."""
    low, middle, high = np.percentile(np.array(list(values), float), [0, 50, 100])
    return f"{middle:.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print(flush=True)
