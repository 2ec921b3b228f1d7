"""The one folder in which a live node reads and writes models."""

import fcntl
import itertools
import re
import shutil
from pathlib import Path

from multimodal_perception.errors import UserError
from multimodal_perception.models.file import is_model, load_model, write_model
from multimodal_perception.models.model import Model
from multimodal_perception.settings import Config

SUFFIX = ".safetensors"
AUTOSAVE = f"autosave{SUFFIX}"
_LOCK = ".lock"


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
        """Only the autosave is overwritten. An older model of any other name is kept."""
        file = self.file(name)
        if file.name != AUTOSAVE:
            self.set_aside(name)
        write_model(model, file)
        return file

    def keep(self, model: Model) -> Path:
        """Save a model that is about to be replaced."""
        file = unused(self.path, "replaced")
        write_model(model, file)
        return file

    def set_aside(self, name: str = "") -> None:
        """Copy a file that is about to be overwritten."""
        if (file := self.file(name)).exists():
            shutil.copy(file, unused(self.path, f"{file.stem}-replaced"))


def unused(folder: Path, stem: str) -> Path:
    return next(file for n in itertools.count(1) if not (file := folder / f"{stem}-{n}{SUFFIX}").exists())


def check_save(path: Path) -> None:
    """Only a model is replaced by a model, and never the autosave of a node that is running."""
    if path.is_file() and path.stat().st_size and not is_model(path):
        raise UserError(f"{path} exists and is not a model, so it will not be overwritten")
    if (target := path.resolve()).name == AUTOSAVE and target.with_name(_LOCK).exists():
        with target.with_name(_LOCK).open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UserError(f"a running node autosaves to {path}; stop it, or teach it as `live`") from None


def save_model(model: Model, path: Path) -> None:
    check_save(path)
    write_model(model, path)
