"""The real nodes, as separate processes over DDS."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest
from support import COMMAND, cli, json_lines

from multimodal_perception.models import load_model


def test_the_demo_learns_and_leaves_a_real_robots_model_alone(tmp_path):
    result = cli("demo", "--episodes", 80, cwd=tmp_path, env=os.environ | {"ROS_HOME": str(tmp_path / "ros")})
    assert "40 labelled episodes, 40 percepts, 0 missed" in result.stdout
    assert float(re.search(r"NMI (\S+)", result.stdout)[1]) > 0.7
    assert result.stdout.rstrip().endswith("out/demo/report.html")
    assert "adjusted Rand index" in (tmp_path / "out/demo/report.html").read_text()
    assert not (tmp_path / "ros/multimodal_perception").exists()


def test_the_live_nodes_agree_with_replay(lesson, tmp_path):
    bag = lesson(25, 2)
    cli("run", "--source", bag, "--rate", 0, "--out", "live.jsonl", "--save", "live", cwd=tmp_path)
    cli("replay", bag, "--out", "replay.jsonl", "--save", "replay", cwd=tmp_path)
    live, replayed = json_lines(tmp_path / "live.jsonl"), json_lines(tmp_path / "replay.jsonl")
    assert len(live) == len(replayed) == 25
    for one, other in zip(live, replayed, strict=True):
        assert all(one[key] == other[key] for key in ("start", "end", "class_id", "observed"))
        assert one["parameters"] == pytest.approx(other["parameters"], abs=1e-5)
    states = [load_model(tmp_path / name).binder.state() for name in ("live", "replay")]
    assert all(np.array_equal(states[0][key], states[1][key]) for key in states[1])


def test_ctrl_c_keeps_what_was_learned(tmp_path):
    command = [COMMAND, "run", "--source", "sim", "--rate", "4", "--out", "percepts.jsonl", "--save", "model"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if "novelty" in line)
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)
    assert process.returncode == 0
    learned = load_model(tmp_path / "model").history.episodes
    assert learned == len(json_lines(tmp_path / "percepts.jsonl")) > 0
