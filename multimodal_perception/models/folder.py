"""The one folder in which a live node keeps its models."""

import fcntl
import re
from pathlib import Path

from multimodal_perception.errors import UserError
from multimodal_perception.models.file import Snapshot, checksum_of
from multimodal_perception.models.loading import load_model
from multimodal_perception.models.model import Model
from multimodal_perception.models.saving import AUTOSAVE, LOCK, SUFFIX, numbered_file, set_aside
from multimodal_perception.settings import Config


class ModelFolder:
    def __init__(self, path: Path) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = path.resolve()
        self._lock = (self.path / LOCK).open("w")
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

    def save(self, snapshot: Snapshot, name: str = "") -> Path:
        """Only the autosave is overwritten. A different model of any other name is kept."""
        file = self.file(name)
        if file.name != AUTOSAVE and file.exists() and checksum_of(file) != snapshot.checksum:
            set_aside(file)
        snapshot.write(file)
        return file

    def keep(self, snapshot: Snapshot) -> Path:
        """Save a model that is about to be replaced, unless it has been kept already."""
        file = numbered_file(self.path, "replaced", lambda each: checksum_of(each) == snapshot.checksum)
        snapshot.write(file)
        return file

    def set_aside(self) -> None:
        """Copy the autosave, which is about to be overwritten."""
        if self.file().exists():
            set_aside(self.file())
