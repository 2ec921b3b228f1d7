import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from forking import forked
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from multimodal_perception import Perception
from multimodal_perception.episodes import Cutter
from multimodal_perception.pipeline import cut_episodes
from multimodal_perception.recordings import open_recording
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.types import known_types
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.settings import load_config, override, validate
from multimodal_perception.signals.samples import SECOND

ROOT = Path(__file__).parent.parent
COMMAND = Path(sys.executable).with_name("multimodal-perception")
T0 = 100 * SECOND
NAMES = ["<script>alert(1)</script>", "=1+1", "é漢"]


def cli(*arguments, ok=True, command=COMMAND, **options):
    words = list(map(str, arguments))
    if command == COMMAND and options.keys() <= {"cwd"} and not {"run", "demo", "live", "yarp"} & set(words):
        result = forked(words, options.get("cwd", Path.cwd()))
    else:
        result = subprocess.run([command, *words], capture_output=True, text=True, timeout=600, **options)
    assert (result.returncode == 0) == ok, result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result


@contextmanager
def running(*command, **environment):
    with subprocess.Popen(list(map(str, command)), env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.terminate()


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page, language):
    """The arguments of each of our commands on a page of the manual."""
    lines = (shlex.split(line, comments=True) for line in "".join(blocks(ROOT / page, language)).splitlines())
    return [words[1:] for words in lines if words[:1] == [COMMAND.name]]


def json_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def message(stamp=T0, **fields):
    header = SimpleNamespace(stamp=SimpleNamespace(sec=stamp // SECOND, nanosec=stamp % SECOND))
    return SimpleNamespace(header=header, **fields)


def sense_episodes(samples, episodes=None, **settings):
    """The episodes that one sense finds in its samples, with the sense and its stream."""
    config = validate({"senses": {"one": settings}, "episodes": episodes or {}}, "test")
    senses = build_senses(config)
    stream, cutter = Stream("one", senses["one"], config.episodes), Cutter(senses, config.episodes)
    tracks = [track for sample in samples for track in stream.add(sample)] + stream.flush()
    found = [episode for track in tracks for episode in cutter.add(track)] + cutter.flush()
    features = [episode.features["one"] for episode in found]
    times = [((episode.start - T0) / SECOND, (episode.end - T0) / SECOND) for episode in found]
    return SimpleNamespace(features=features, times=times, sense=senses["one"], stream=stream)


def rewritten(source, path, change, types=None, storage=StoragePlugin.MCAP, compression=CompressionMode.NONE):
    """A copy of a bag, in which `change` turns each (topic, message) into any number of them."""
    bag, types, connections = Bag(source), types or known_types(), {}
    writer = Writer(path, version=9, storage_plugin=storage)
    writer.set_compression(compression, CompressionFormat.ZSTD)
    with writer:
        for old_topic, arrival, old in bag.read(bag.types):
            for topic, new in change(old_topic, old):
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, new.__msgtype__, typestore=types)
                writer.write(connections[topic], arrival, types.serialize_cdr(new, new.__msgtype__))
    return path


def outline(path, **settings):
    config = override(load_config(), settings)
    episodes = cut_episodes(open_recording(path, config), config)
    return [(round(each.start / 1e9, 1), list(each.features)) for each in episodes]


def correlation(one, other):
    return np.corrcoef(np.ravel(one), np.ravel(other))[0, 1]


class World:
    """Things of several classes, each seen by three senses with noise of their own."""

    SIZES = {"a": 12, "b": 20, "c": 8}  # noqa: RUF012

    def __init__(self, classes=4, seed=0, noise=0.3):
        self.random, self.classes, self.noise = np.random.default_rng(seed), classes, noise
        self.centres = {name: self.random.normal(size=(classes, size)) for name, size in self.SIZES.items()}

    def thing(self, label):
        return {name: self.random.normal(centres[label], self.noise) for name, centres in self.centres.items()}

    def things(self, count):
        labels = self.random.integers(self.classes, size=count)
        return [self.thing(label) for label in labels], labels


def world_robot(binder="concept"):
    """A robot with a World's senses, which learns quickly."""
    senses = {f"senses.{name}": {"kind": "vector", "size": size, "topic": name} for name, size in World.SIZES.items()}
    quick = {"gated.gather": 1000, "gated.stages": [100, 100, 300], "gated.hidden_other": 24}
    return Perception("scene", {"binder": binder} | senses | {"senses.vision": None, "senses.audio": None} | quick)
