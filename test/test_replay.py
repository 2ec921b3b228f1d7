import json
import logging
import os
import shutil
import subprocess
import tracemalloc
from dataclasses import replace

import pytest
from rosbags.rosbag2 import CompressionMode, StoragePlugin
from support import cli, json_lines, outline, rewritten

from multimodal_perception.errors import UserError
from multimodal_perception.pipeline import cut_episodes
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.labels import read_labels
from multimodal_perception.settings import load_config


def test_every_exercise_is_one_episode_with_all_senses(lesson):
    episodes, labels = list(cut_episodes(Bag(lesson(20, 1)), load_config())), read_labels(lesson(20, 1))
    assert [list(episode.features) for episode in episodes] == [["joints", "vision", "audio"]] * 20
    assert [episode.start / 1e9 for episode in episodes] == pytest.approx([label.start for label in labels], abs=0.2)


@pytest.mark.parametrize("only", ["joints,vision,audio", "audio"])
def test_a_frozen_model_knows_a_new_lesson(lesson, taught, tmp_path, only):
    out = tmp_path / "percepts.jsonl"
    cli(
        "replay",
        lesson(20, 1),
        "--model",
        taught,
        "--frozen",
        "--only",
        only,
        "--out",
        out,
        "--save",
        tmp_path / "after",
    )
    assert json.loads(cli("evaluate", out, lesson(20, 1), "--json").stdout)["ari"] > 0.85
    assert {",".join(percept["observed"]) for percept in json_lines(out)} == {only}
    assert (tmp_path / "after").read_bytes() == taught.read_bytes()


def test_replays_repeat_and_a_pause_changes_nothing(lesson, tmp_path):
    first, second = lesson(20, 1), lesson(25, 2)
    for run in "ab":
        cli("replay", second, first, "--seed", 3, "--out", f"{run}.jsonl", "--save", run, cwd=tmp_path)
    cli("replay", second, "--seed", 3, "--out", "c1.jsonl", "--save", "c", cwd=tmp_path)
    cli("replay", first, "--model", "c", "--out", "c2.jsonl", "--save", "c", cwd=tmp_path)
    a, b, c1, c2 = (json_lines(tmp_path / f"{name}.jsonl") for name in ("a", "b", "c1", "c2"))
    assert a == b == c1 + c2
    assert a[-1]["parameters"]
    assert len({(tmp_path / run).read_bytes() for run in "abc"}) == 1


def test_memory_does_not_grow_with_the_recording(lesson):
    def peak(path):
        tracemalloc.start()
        assert sum(1 for _ in cut_episodes(Bag(path), load_config()))
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    outline(lesson(2))
    assert peak(lesson(20, 1)) < 1.3 * peak(lesson(2))


@pytest.mark.parametrize("compression", [CompressionMode.NONE, CompressionMode.FILE, CompressionMode.MESSAGE])
def test_topics_are_found_by_type_in_any_storage(lesson, tmp_path, compression):
    renamed = lambda topic, each: [(f"/robot{topic}_x", each)]  # noqa: E731
    path = rewritten(lesson(2), tmp_path / "bag", renamed, None, StoragePlugin.SQLITE3, compression)
    assert outline(path) == outline(lesson(2))


def test_two_fitting_topics_are_listed(lesson, tmp_path):
    path = rewritten(
        lesson(2),
        tmp_path / "bag",
        lambda topic, each: [(topic + side, each) for side in (["/left", "/right"] if "camera" in topic else [""])],
    )
    with pytest.raises(UserError, match="image_raw/left, /camera/image_raw/right"):
        outline(path)
    assert outline(path, **{"senses.vision.topic": "camera/image_raw/left"}) == outline(lesson(2))


def test_bad_messages_are_counted_and_skipped(lesson, tmp_path, caplog):
    def spoiled(topic, each):
        if each.header.stamp.sec == 1 and "camera" in topic:
            each = replace(each, data=each.data[:99])
        return [(topic, each)]

    with caplog.at_level(logging.WARNING):
        assert [senses for _, senses in outline(rewritten(lesson(2), tmp_path / "bag", spoiled))] == [
            ["joints", "vision", "audio"]
        ] * 2
    assert [record.message.count("too short") for record in caplog.records] == [1]
    assert "skipped 10 of" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "no recording at nowhere"),
        (["cut.mcap"], "cut.mcap is cut short"),
        (["bag", "--set", "episodes.gapp=1"], "unknown setting episodes.gapp"),
        (["bag", "--set", "senses.joints.names=[knee]", "--save", "model"], "missing joint knee"),
        (["bag", "--only", "smell"], "no sense smell"),
        (["bag", "--model", "cut.mcap"], "is damaged"),
        (["bag", "--out", "bag/labels.csv"], "will not be overwritten"),
        (["cut.mcap", "bag", "--save", "cut.mcap"], "cut.mcap"),
        (["bag", "--save", "cut.mcap"], "is not a model"),
        (["bag", "--out", "cut.mcap"], "never overwritten"),
        (["bag", "--out", "percepts.txt"], "must end in"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(lesson, tmp_path, arguments, cause):
    shutil.copytree(lesson(2), tmp_path / "bag")
    (tmp_path / "cut.mcap").write_bytes(next(lesson(2).glob("*.mcap")).read_bytes()[:20])
    files = lambda: {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}  # noqa: E731
    before = files()
    (line,) = cli("replay", *arguments, ok=False, cwd=tmp_path).stderr.splitlines()
    assert cause in line
    assert files() == before


def test_simulate_never_overwrites(lesson):
    assert "exists already" in cli("simulate", lesson(2), ok=False).stderr


def test_a_second_process_for_the_pictures_changes_no_episode(lesson, monkeypatch):
    helpers, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *words, **options: helpers.append(start(*words, **options)) or helpers[-1]
    )
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    aside = list(cut_episodes(Bag(lesson(20, 1)), load_config()))
    unfinished = cut_episodes(Bag(lesson(20, 1)), load_config())
    next(unfinished)
    unfinished.close()
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    for one, other in zip(aside, cut_episodes(Bag(lesson(20, 1)), load_config()), strict=True):
        assert (one.start, one.end, list(one.features)) == (other.start, other.end, list(other.features))
        assert all((one.features[name] == other.features[name]).all() for name in one.features)
    assert [helper.poll() is not None for helper in helpers] == [True, True]
