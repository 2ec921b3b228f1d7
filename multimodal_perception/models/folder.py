"""Saves models so that none is lost: at any path, or in the one folder that a live node uses."""

import fcntl
import filecmp
import itertools
import logging
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from multimodal_perception.errors import UserError
from multimodal_perception.files import replacing
from multimodal_perception.models.file import checksum_of, load_model, serialise, write_model
from multimodal_perception.models.model import Model
from multimodal_perception.settings import Config

SUFFIX = ".safetensors"
AUTOSAVE = f"autosave{SUFFIX}"
_LOCK = ".lock"

log = logging.getLogger(__name__)


class ModelFolder:
    def __init__(self, path: Path) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = path.resolve()
        self._lock = (self.path / _LOCK).open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise UserError(f"another node is using the model folder {path}; set model.folder to another") from None
        for leftover in self.path.glob(".*.partial"):  # From a process that was killed as it saved.
            leftover.unlink()

    def close(self) -> None:
        self._lock.close()

    def file(self, name: str = "") -> Path:
        """Anyone on the ROS graph can choose the name, so it must not lead out of the folder."""
        file = self.path / ((name or AUTOSAVE).removesuffix(SUFFIX) + SUFFIX)
        if not re.fullmatch(r"(\w[\w .-]{0,99})?", name) or file.is_symlink():
            raise UserError(f"{name!r} is not a plain file name inside the model folder")
        return file

    def load(self, name: str, config: Config) -> Model:
        return load_model(self.file(name), lambda _: config)

    def save(self, model: Model, name: str = "") -> Path:
        """Only the autosave is overwritten. A different model of any other name is kept."""
        file, serialised = self.file(name), serialise(model)
        if file.name != AUTOSAVE and file.exists() and checksum_of(file) != serialised[1]:
            set_aside(file)
        write_model(model, file, serialised)
        return file

    def keep(self, model: Model) -> Path:
        """Save a model that is about to be replaced, unless it has been kept already."""
        serialised = serialise(model)
        file = _numbered(self.path, "replaced", lambda each: checksum_of(each) == serialised[1])
        write_model(model, file, serialised)
        return file

    def set_aside(self) -> None:
        """Copy the autosave, which is about to be overwritten."""
        if self.file().exists():
            set_aside(self.file())


def set_aside(path: Path) -> Path:
    """A copy of a file that is about to be overwritten. The same file is not copied twice."""
    copy = _numbered(path.parent, f"{path.stem}-replaced", lambda each: filecmp.cmp(each, path, shallow=False))
    with replacing(copy, private=True) as partial:
        shutil.copyfile(path, partial)
    return copy


def _numbered(folder: Path, stem: str, is_same: Callable[[Path], bool]) -> Path:
    files = (folder / f"{stem}-{number}{SUFFIX}" for number in itertools.count(1))
    return next(file for file in files if not file.exists() or is_same(file))


def check_save(path: Path) -> None:
    """Only a model is replaced by a model, and never the autosave of a node that is running."""
    if path.is_file() and path.stat().st_size and not checksum_of(path):
        raise UserError(f"{path} exists and is not a model, so it will not be overwritten")
    if (target := path.resolve()).name == AUTOSAVE and target.with_name(_LOCK).exists():
        with target.with_name(_LOCK).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"a running node autosaves to {path}; stop it, or teach it as `live`") from None


def save_model(model: Model, path: Path) -> None:
    """Another model at that path is kept. The one that this model was read from, or last saved as, is not."""
    check_save(path)
    serialised = serialise(model)
    if path.is_file() and checksum_of(path) not in (None, model.checksum, serialised[1]):
        log.warning("the model that was at %s is kept as %s", path, set_aside(path))
    write_model(model, path, serialised)
