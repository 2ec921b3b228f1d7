"""The lesson in a real, headless Gazebo."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support import COMMAND, ROOT, cli, json_lines

from multimodal_perception.models import load_model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.labels import read_labels
from multimodal_perception.signals.decoding import to_picture, to_posture
from multimodal_perception.simulation.arm import Arm
from multimodal_perception.simulation.lesson import STEP, exercises
from multimodal_perception.simulation.recording import load_material

pytestmark = pytest.mark.robot

CONTROL = """
import sys, gz.transport
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.world_control_pb2 import WorldControl
asked = {"pause": WorldControl(pause=True), "go": WorldControl(pause=False), "reset": WorldControl(reset={"all": True})}
assert gz.transport.Node().request("/world/lesson/control", asked[sys.argv[1]], WorldControl, Boolean, 10_000)[0]
"""


def survivors(mark):
    """The processes that have `mark` in their environment."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            found += [process.name] * (str(mark).encode() in (process / "environ").read_bytes())
        except OSError:
            continue
    return found


def test_the_robot_writes_sees_and_hears(tmp_path):
    cli("run", "--source", "gazebo", "--episodes", 3, "--record", "bag", "--out", "out.jsonl", cwd=tmp_path)
    percepts, labels = json_lines(tmp_path / "out.jsonl"), read_labels(tmp_path / "bag")
    assert [each["observed"] for each in percepts] == [["joints", "vision", "audio"]] * 3
    assert [each["start"] for each in percepts] == pytest.approx([label.start for label in labels], abs=0.3)

    bag, arm = Bag(tmp_path / "bag"), Arm()
    postures = [to_posture(message, 0) for _, _, message in bag.read(["/joint_states"])]
    pictures = [to_picture(message, 0) for _, _, message in bag.read(["/camera/image_raw"])]
    for label, exercise in zip(labels, exercises(load_material(None), 3, 0), strict=True):
        begins, writing = label.start * 1e9 - exercise.start * STEP, np.flatnonzero(exercise.touching)
        during = (
            each for each in postures if begins + writing[0] * STEP < each.stamp < begins + (writing[-1] + 5) * STEP
        )
        tips = np.array([arm.landmarks(np.array(list(each.positions.values())))[-1] for each in during])
        assert np.linalg.norm(exercise.pen[writing, None] - tips, axis=2).min(axis=1).mean() < 0.003
        written, wiped = (
            next(each for each in pictures if each.stamp > begins + step * STEP).pixels[30:180, 70:240].min(axis=2)
            for step in (exercise.wipe[0] - 20, exercise.wipe[1] + 20)
        )
        assert ((written < 150).sum() > 500, (wiped < 150).sum()) == (True, 0)


def test_the_robot_looks_about_a_table_and_hears_sentences(tiny, tmp_path):
    encoders = [word for each in tiny.items() for word in ("--set", "=".join(each))]
    played = ["--source", "gazebo", "--episodes", 3, "--record", "bag", "--out", "out.jsonl"]
    cli("run", "--config", "room", *encoders, *played, cwd=tmp_path)
    heard = [each for each in json_lines(tmp_path / "out.jsonl") if each["observed"] == ["vision", "audio"]]
    labels = read_labels(tmp_path / "bag")
    assert [each["start"] for each in heard] == pytest.approx([label.start for label in labels], abs=0.35)
    pictures = [to_picture(message, 0) for _, _, message in Bag(tmp_path / "bag").read(["/camera/image_raw"])]
    assert np.abs(pictures[5].pixels.astype(int) - pictures[-1].pixels).mean() > 5
    assert any(label.box and label.others for label in labels)


def test_a_pause_a_reset_and_ctrl_c_lose_nothing_and_leave_nothing(tmp_path):
    command = [COMMAND, "run", "--source", "gazebo", "--out", "out.jsonl", "--save", "model"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"MARK": str(tmp_path)}, **pipes) as process:
        try:
            partition = next(found[1] for line in process.stdout if (found := re.search(r"GZ_PARTITION=(\S+)", line)))
            percepts = (line for line in process.stdout if "novelty" in line)

            def control(what):
                environment = os.environ | {"GZ_PARTITION": partition, "GZ_IP": "127.0.0.1"}
                subprocess.run([sys.executable, "-c", CONTROL, what], env=environment, check=True, timeout=30)

            next(percepts)
            control("pause")
            time.sleep(4)
            control("go")
            next(percepts)
            control("reset")
            assert any("joints+vision+audio" in next(percepts) for _ in range(3))
            assert len(survivors(tmp_path)) > 6
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=90)
    found = json_lines(tmp_path / "out.jsonl")
    assert (process.returncode, survivors(tmp_path)) == (0, [])
    assert load_model(tmp_path / "model").history.episodes == len(found) >= 3
    assert sorted(each["start"] for each in found) == [each["start"] for each in found]


@pytest.mark.parametrize("fault", ["absent", "cannot render", "no robot"])
def test_a_fault_gets_a_clear_message_and_leaves_nothing(tmp_path, fault):
    (tmp_path / "gz").mkdir()
    (tmp_path / "gz/__init__.py").touch()
    model = Path("iCub/robots/iCubGazeboV2_5_visuomanip/model.urdf")
    (tmp_path / model).parent.mkdir(parents=True)
    (tmp_path / model).write_text((ROOT / ".conda/gazebo/share" / model).read_text().replace(".stl", "_gone.stl"))
    variable, cause = {
        "absent": ("PYTHONPATH", "run `make gazebo`"),
        "cannot render": ("__EGL_VENDOR_LIBRARY_DIRS", "cannot render"),
        "no robot": ("GZ_SIM_RESOURCE_PATH", "the robot is not in it"),
    }[fault]
    said = cli(
        "run", "--source", "gazebo", "--episodes", 1, ok=False, env=os.environ | {variable: str(tmp_path)}
    ).stderr
    assert cause in said
    assert survivors(tmp_path) == []
