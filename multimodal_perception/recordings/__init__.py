"""Bags, videos, yarpdatadumper folders and folders of files in; percepts out."""

from pathlib import Path

from multimodal_perception.recordings.bag import Bag, storage_files
from multimodal_perception.recordings.collection import Collection
from multimodal_perception.recordings.contract import Recording
from multimodal_perception.recordings.dump import Dump, dump_logs
from multimodal_perception.recordings.video import Video, is_video
from multimodal_perception.settings import Config

__all__ = ["Collection", "Recording", "open_recording"]


def open_recording(path: Path, config: Config) -> Recording | Collection:
    if is_video(path):
        return Video(path)
    if not path.exists() or storage_files(path) or (path / "metadata.yaml").exists():
        return Bag(path)
    return Dump(path, config) if dump_logs(path) else Collection(path)
