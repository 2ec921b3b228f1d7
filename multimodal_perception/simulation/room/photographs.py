"""Real things and rooms: ETH-80, the toys on an iCub's table, groceries, and photographs of houses."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from multimodal_perception.errors import UserError
from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.material import Split
from multimodal_perception.simulation.room.splits import divide, required
from multimodal_perception.simulation.room.sprites import Specimen, Sprite, cut_out

_KINDS = ("apple", "car", "cow", "cup", "dog", "horse", "pear", "tomato")
_TOYS = ("bball", "lemon", "ocup", "orange", "pear", "plego", "wball", "yball", "ycup", "ylego")
_TOOLS = {"train": ("hook", "rake"), "test": ("stick",), "fit": ("hook",), "check": ("rake",)}


def real_things(data: Path, split: Split) -> dict[str, list[Specimen]]:
    things = {}
    for kind in _KINDS:
        folders = sorted((data / "eth80").glob(f"{kind}[0-9]*"), key=lambda path: (len(path.name), path.name))
        things[kind] = [_turntable(folder) for folder in divide(folders, split, data / "eth80")]
    for toy in _TOYS:
        things[f"toy_{toy}" if toy in things else toy] = [_toy(data / "icub_table" / toy, split)]
    return things


def groceries(data: Path, split: Split) -> dict[str, list[Specimen]]:
    """Only packages, since the fruit is like the lesson's own. There are none if the folder is missing."""
    folder = data / "grocery" / ("test" if split == "test" else "train") / "Packages"
    return {
        kind.name.lower(): [Specimen([cache(partial(_package, path))], np.zeros((1, 1)), 1) for path in paths]
        for kind in sorted(folder.glob("*"))
        if (paths := sorted(kind.rglob("*.jpg")))
    }


def real_rooms(data: Path, split: Split) -> list[Callable[[], Array]]:
    return [partial(_read, path) for path in divide(sorted((data / "rooms").glob("*.jpg")), split, data / "rooms")]


def _turntable(folder: Path) -> Specimen:
    paths = required(sorted(folder.glob("*-[0-9][0-9][0-9]-[0-9][0-9][0-9].jpg")), folder)
    polar, azimuth = np.radians([[int(angle) for angle in path.stem.split("-")[-2:]] for path in paths]).T
    directions = np.column_stack([np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)])
    return Specimen([cache(partial(_masked, path)) for path in paths], directions, 0.4)


def _toy(folder: Path, split: Split) -> Specimen:
    """Its frames are unrelated poses, so they follow each other slowly."""
    frames = [path for tool in _TOOLS[split] for path in sorted(folder.glob(f"{tool}-*.jpg"))]
    paths = required([path for path in frames if _is_whole(_mask(path))], folder)
    return Specimen([cache(partial(_off_the_table, path)) for path in paths], np.arange(len(paths))[:, None], 1.2)


def _is_whole(mask: Array) -> bool:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return min(left, top, mask.shape[1] - left - width, mask.shape[0] - top - height) > 4


def _masked(path: Path) -> Sprite:
    return cut_out(_read(path), _mask(path))


def _off_the_table(path: Path) -> Sprite:
    """The toys' masks take in a rim of dark table, by which a toy could be found. Keep what stands out from that."""
    pixels, mask = _read(path), _mask(path)
    around = cv2.dilate(mask.astype(np.uint8), np.ones((7, 7), np.uint8)).astype(bool) & ~mask
    excess = pixels[mask] - np.median(pixels[around], axis=0)
    contrast = np.ptp(excess, axis=1) + excess.max(axis=1).clip(0)  # In hue, and in brightness.
    # Deep inside the mask, little contrast is needed: the toy's shaded side is nearly as dark as the table.
    needed = np.where(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3)[mask] > 3, 0.13, 0.35)
    bright = np.zeros(mask.shape, np.uint8)
    bright[mask] = contrast >= needed * np.percentile(contrast, 90)
    outlines, _ = cv2.findContours(cv2.medianBlur(bright, 3), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cut_out(pixels, cv2.fillPoly(np.zeros_like(bright), [max(outlines, key=cv2.contourArea)], 1) > 0)


def _package(path: Path) -> Sprite:
    """The groceries have no masks, but a package fills the middle of its picture."""
    pixels = _read(path)
    height, width, _ = pixels.shape
    mask = np.zeros((height, width), bool)
    mask[height // 6 : -height // 6, width // 4 : -width // 4] = True
    return cut_out(pixels, mask)


def _mask(path: Path) -> Array:
    return _read(path.with_name(f"{path.stem}-map.png"), cv2.IMREAD_GRAYSCALE) > 127


def _read(path: Path, mode: int = cv2.IMREAD_COLOR) -> Array:
    content = np.fromfile(path, np.uint8)
    pixels = cv2.imdecode(content, mode) if content.size else None
    if pixels is None:
        raise UserError(f"{path} is not a picture")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if pixels.ndim == 3 else pixels
