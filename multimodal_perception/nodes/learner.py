"""The thread that owns the live model, so that no callback ever waits for learning or for the disk."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from multimodal_perception.binders import UNKNOWN
from multimodal_perception.episodes import Episode
from multimodal_perception.errors import UserError
from multimodal_perception.models import Model, ModelFolder, load_model
from multimodal_perception.models.file import Snapshot
from multimodal_perception.settings import Config

MAX_WAITING = 256


class Learner:
    """Jobs run in order. The methods that take or replace the model are to be called from a job."""

    def __init__(self, config: Config, folder: ModelFolder, on_fault: Callable[[Exception], None]) -> None:
        self._config, self._folder, self._on_fault = config, folder, on_fault
        self._frozen = config.model.frozen
        self.dropped = 0
        self.model = self._first_model()
        self.concepts = len(self.model.catalogue.concepts())  # For other threads, which may not look at the model.
        self._unsaved = bool(config.model.initial)
        self._saved_at = time.monotonic()
        self._writer = ThreadPoolExecutor(1, "writer")  # Files are written in their order, off the percept's path.
        self._writing = self._writer.submit(lambda: None)
        self._jobs: queue.Queue[Callable[[], None] | None] = queue.Queue(MAX_WAITING)
        self._thread = threading.Thread(target=self._work, name="learner", daemon=True)
        self._thread.start()

    @property
    def frozen(self) -> bool:
        return self._frozen or self.model.frozen

    @property
    def waiting(self) -> int:
        return self._jobs.unfinished_tasks

    def submit(self, job: Callable[[], None]) -> bool:
        """Queue a job, or count it as dropped."""
        try:
            self._jobs.put_nowait(job)
        except queue.Full:
            self.dropped += 1
            return False
        return True

    def close(self) -> None:
        """Finish the jobs that wait, and save."""
        self._jobs.put(None)
        self._thread.join()
        try:
            self._writer.shutdown()
            if self._unsaved and self._config.model.autosave:
                self._folder.save(self.model.snapshot())
        finally:
            self._folder.close()

    def learn(self, episode: Episode) -> None:
        if not self.frozen:
            self._unsaved = True
            self.model.learn(episode)

    def name(self, class_id: int, name: str) -> str:
        catalogue = self.model.catalogue
        if (holder := catalogue.named(name)) not in (UNKNOWN, catalogue.find(class_id)):
            return f"concept {holder} had that name, so the two are merged; {self.merge(class_id, holder)}"
        self._unsaved = True
        return f"concept {self.model.teacher.name(class_id, name)} is named {name}"

    def teach(self, name: str, kind: str = "") -> str:
        if self.model.latest is None:
            raise UserError("there has been no episode to name")
        self._unsaved = True
        class_id = self.model.teach(name, self.model.latest).class_id
        if kind:
            self.model.teacher.classify(name, kind)
        if class_id == UNKNOWN:
            return f"the latest episode is {name}; its class takes that name once the binder has learned one"
        return f"the latest episode is {name}, concept {class_id}"

    def merge(self, class_id: int, into: int) -> str:
        if self.model.catalogue.find(class_id) == self.model.catalogue.find(into):
            raise UserError("a concept cannot be merged into itself")
        kept = self._replace(self.model)
        self.model.teacher.merge(class_id, into)
        return kept

    def forget(self, class_id: int) -> str:
        class_id, kept = self.model.catalogue.find(class_id), self._replace(self.model)
        self.model.forget(class_id)
        return kept

    def freeze(self, frozen: bool) -> str:
        """It lasts as long as this node. Thawing also clears the mark of a frozen file."""
        self._frozen = frozen
        if self.model.frozen and not frozen:
            self.model.frozen, self._unsaved = False, True
        return "frozen" if frozen else "learning"

    def save(self, name: str) -> str:
        self._writing.result()  # An earlier autosave must not land on top of this one.
        if self._folder.file(name) == self._folder.file() and not self._config.model.autosave:
            self._folder.set_aside()  # This node did not resume from that file, so it holds another model.
        return f"saved {self._folder.save(self.model.snapshot(), name)}"

    def load(self, name: str) -> str:
        self._writing.result()
        return self._replace(self._folder.load(name, self._config))

    def reset(self) -> str:
        return self._replace(Model(self._config))

    def _replace(self, model: Model) -> str:
        kept = self._folder.keep(self.model.snapshot())
        self.model, self._unsaved = model, True
        return f"the model before is kept as {kept.name}"

    def _first_model(self) -> Model:
        settings = self._config.model
        if settings.initial:
            model = load_model(Path(settings.initial).expanduser(), lambda _: self._config)
            if settings.autosave:
                self._folder.set_aside()
            return model
        if not (settings.autosave and self._folder.file().exists()):
            return Model(self._config)
        try:
            model = self._folder.load("", self._config)
        except UserError as error:
            raise UserError(f"cannot resume: {error}. To start afresh, move that file or set model.folder") from None
        if not model.checksum:  # It was migrated, and the release that wrote it could not open the next autosave.
            self._folder.set_aside()
        return model

    def _work(self) -> None:
        while True:
            interval = self._config.model.autosave
            try:
                job = self._jobs.get(timeout=0.5)
            except queue.Empty:
                pass
            else:
                if job is None:
                    return
                self._guarded(job)
                self.concepts = len(self.model.catalogue.concepts())
                self._jobs.task_done()
                interval *= 0.8  # Just after an episode, a save is least likely to hold up the next.
            if time.monotonic() - self._saved_at >= interval:
                self._guarded(self.autosave)

    def _guarded(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:  # A full disk or one odd episode must not end a day's learning.
            self._on_fault(error)

    def autosave(self) -> None:
        if self._unsaved and self._config.model.autosave:
            self._writing.result()
            snapshot, self._saved_at, self._unsaved = self.model.snapshot(), time.monotonic(), False
            self._writing = self._writer.submit(self._write, snapshot)

    def _write(self, snapshot: Snapshot) -> None:
        try:
            self._folder.save(snapshot)
        except Exception as error:
            self._unsaved = True
            self._on_fault(error)
