"""The one folder in which a live node reads and writes models."""

import fcntl
import itertools
import re
import shutil
from pathlib import Path

from multimodal_perception.errors import UserError
from multimodal_perception.models.file import load_model, save_model
from multimodal_perception.models.model import Model
from multimodal_perception.settings import Config

SUFFIX = ".safetensors"
AUTOSAVE = f"autosave{SUFFIX}"


class ModelFolder:
    def __init__(self, path: Path) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = path.resolve()
        self._lock = (self.path / ".lock").open("w")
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
        return load_model(self.file(name), config)

    def save(self, model: Model, name: str = "") -> Path:
        """Only the autosave is overwritten. An older model of any other name is kept."""
        file = self.file(name)
        if file.name != AUTOSAVE:
            self.set_aside(name)
        save_model(model, file)
        return file

    def keep(self, model: Model) -> Path:
        """Save a model that is about to be replaced."""
        file = self._unused("replaced")
        save_model(model, file)
        return file

    def set_aside(self, name: str = "") -> None:
        """Copy a file that is about to be overwritten."""
        if (file := self.file(name)).exists():
            shutil.copy(file, self._unused(f"{file.stem}-replaced"))

    def _unused(self, stem: str) -> Path:
        return next(file for n in itertools.count(1) if not (file := self.path / f"{stem}-{n}{SUFFIX}").exists())
