"""Saves a model at any path, so that no other is lost."""

import fcntl
import filecmp
import itertools
import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from multimodal_perception.errors import UserError
from multimodal_perception.files import replacing
from multimodal_perception.models.file import Saveable, checksum_of

SUFFIX = ".safetensors"
AUTOSAVE, LOCK = f"autosave{SUFFIX}", ".lock"

log = logging.getLogger(__name__)


def set_aside(path: Path) -> Path:
    """A copy of a file that is about to be overwritten. The same file is not copied twice."""
    copy = numbered_file(path.parent, f"{path.stem}-replaced", lambda each: filecmp.cmp(each, path, shallow=False))
    with replacing(copy, private=True) as partial:
        shutil.copyfile(path, partial)
    return copy


def numbered_file(folder: Path, stem: str, is_same: Callable[[Path], bool]) -> Path:
    files = (folder / f"{stem}-{number}{SUFFIX}" for number in itertools.count(1))
    return next(file for file in files if not file.exists() or is_same(file))


def check_save(path: Path) -> None:
    """Only a model is replaced by a model, and never the autosave of a node that is running."""
    if path.is_file() and path.stat().st_size and not checksum_of(path):
        raise UserError(f"{path} exists and is not a model, so it will not be overwritten")
    if (target := path.resolve()).name == AUTOSAVE and target.with_name(LOCK).exists():
        with target.with_name(LOCK).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"a running node autosaves to {path}; stop it, or teach it as `live`") from None


def save_model(model: Saveable, path: Path) -> None:
    """Another model at that path is kept. The one that this model was read from, or last saved as, is not."""
    check_save(path)
    snapshot = model.snapshot()
    if path.is_file() and checksum_of(path) not in (None, model.checksum, snapshot.checksum):
        log.warning("the model that was at %s is kept as %s", path, set_aside(path))
    snapshot.write(path)
    model.checksum = snapshot.checksum
