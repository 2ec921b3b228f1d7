"""Room lessons, recorded as bags, cut and encoded as `replay` does it. The parts are kept for the next run."""

import pickle
import tempfile
from pathlib import Path
from typing import NamedTuple

from multimodal_perception.encoders.runtime import Network
from multimodal_perception.files import replacing
from multimodal_perception.models import Model
from multimodal_perception.pipeline import cut_episodes
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.labels import RoomLabel, read_labels
from multimodal_perception.settings import load_config
from multimodal_perception.signals.parts import Situation
from multimodal_perception.signals.samples import SECOND
from multimodal_perception.simulation.room import load_room_material, showings
from multimodal_perception.simulation.room.bag import record_room


class Plan(NamedTuple):
    split: str
    speech: str
    staging: str
    count: int
    seed: int

    def showings(self, data: Path):
        return showings(load_room_material(data, self.split, self.speech), self.count, self.seed, self.staging)


class Lesson(NamedTuple):
    times: list[tuple[float, float]]
    situations: list[Situation]
    labels: list[RoomLabel]


def encoded(data: Path, out: Path, plan: Plan, is_rounded: bool = True) -> Lesson:
    if not (kept := out / f"room_{'_'.join(map(str, plan))}{'' if is_rounded else '_unrounded'}.pickle").exists():
        model, times, situations = Model(load_config("room")), [], []
        if not is_rounded:
            model.codecs["vision"]._network = Network("Patches", model.config.senses["vision"].encoder)
        with tempfile.TemporaryDirectory() as scratch:
            record_room(path := Path(scratch, "bag"), plan.showings(data), plan.seed)
            for episode in cut_episodes(Bag(path), model.config):
                times.append((episode.start / SECOND, episode.end / SECOND))
                situations.append({name: model.codecs[name].parts(each) for name, each in episode.features.items()})
            with replacing(kept) as partial:
                partial.write_bytes(pickle.dumps(Lesson(times, situations, read_labels(path))))
    return pickle.loads(kept.read_bytes())
