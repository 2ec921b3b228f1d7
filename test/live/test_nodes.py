"""The nodes as a lab's own program meets them: through topics and services."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from lab import MODEL_FILE, NAME_EPISODE, SENSES, TRIGGER
from support import COMMAND, ROOT, cli, running

from multimodal_perception import Perception
from multimodal_perception.binders import UNKNOWN
from multimodal_perception.models import Model, load_model, save_model
from multimodal_perception.nodes.base import KEPT_PERCEPTS
from multimodal_perception.nodes.messages import build


def test_a_session_with_the_robot(lab, taught):
    shutil.copy(taught, lab.folder / "autosave.safetensors")
    lab.be_the_robot()
    imagined = {name: lab.listen(sense.OUTPUT_TYPE, f"reconstruction/{name}") for name, sense in SENSES.items()}
    with lab.graph():
        lab.outputs["vision"].publish(build("sensor_msgs/msg/Image", height=9, width=9, encoding="rgb8"))
        lab.until(lambda: any("too short" in status.message for status in lab.statuses("vision_sense")))

        lab.play(6)
        lab.until(lambda: lab.percepts and all(imagined.values()))
        percept = lab.percepts[0]
        assert (percept.observed, percept.class_id >= 0) == (["joints", "vision", "audio"], True)
        latecomer = lab.listen("multimodal_perception/msg/Percept", "percept", qos=KEPT_PERCEPTS)
        lab.until(lambda: latecomer[:1] == [percept])
        assert imagined["joints"][0].joint_names == list(SENSES["joints"].names)
        assert np.ptp(imagined["vision"][0].data) > 100
        assert np.ptp(imagined["audio"][0].samples) > 0.5

        assert lab.call("name_episode", NAME_EPISODE, name="that one").success
        assert lab.call(
            "name_concept", "multimodal_perception/srv/NameConcept", class_id=percept.class_id, name="first"
        ).success
        assert lab.call("imagine", "multimodal_perception/srv/Imagine", class_id=percept.class_id).success
        lab.until(lambda: len(imagined["vision"]) > 1)
        assert "no concept 999" in lab.call("imagine", "multimodal_perception/srv/Imagine", class_id=999).message

        assert not lab.call("save_model", MODEL_FILE, name="../escaped").success
        assert lab.call("save_model", MODEL_FILE, name="mine").success
        assert lab.call("reset_model", TRIGGER).success
        assert load_model(lab.folder / "replaced-1.safetensors").catalogue.name_of(percept.class_id) == "first"
        assert not lab.call("imagine", "multimodal_perception/srv/Imagine", class_id=percept.class_id).success
        assert not lab.call("load_model", MODEL_FILE, name="absent").success
        assert lab.call("load_model", MODEL_FILE, name="mine").success

        assert lab.call("freeze", "std_srvs/srv/SetBool", data=True).success
        assert not lab.call("stop_episode", TRIGGER).success
        assert lab.call("start_episode", TRIGGER).success
        lab.play(12)
        assert lab.call("stop_episode", TRIGGER).success
        lab.play(1)
        lab.until(lambda: any(each.end - each.start > 10 for each in lab.percepts))

    saved, mine = (load_model(lab.folder / f"{name}.safetensors") for name in ("autosave", "mine"))
    assert saved.catalogue.name_of(percept.class_id) == "first"
    assert saved.history.episodes == mine.history.episodes > 120
    assert not os.path.lexists(lab.folder.parent / "escaped.safetensors")


def test_a_retired_id_is_announced(lab, lesson, taught, tmp_path):
    """Each concept is first cut in two at random, which learning must undo."""
    source, random = load_model(taught), np.random.default_rng(0)
    halves = [(2 * at + random.integers(2), each) for at, each, _ in source.binder.remembered() if at != UNKNOWN]
    model = Model(source.config)
    model.binder.adopt(halves, next_id=1000)
    save_model(model, tmp_path / "halved")
    merges = lab.listen("multimodal_perception/msg/Merge", "merges")
    played = ["--source", lesson(25, 2), "--model", tmp_path / "halved", "--rate", "0", "--namespace", "robot"]
    played += ["--domain", os.environ["ROS_DOMAIN_ID"]]
    with subprocess.Popen([COMMAND, "run", *played], stdout=subprocess.DEVNULL) as process:
        try:
            lab.until(lambda: any(each.retired in percept.absorbed for each in merges for percept in lab.percepts))
        finally:
            process.terminate()
    assert merges[0].heir != merges[0].retired


def test_a_running_node_is_watched_taught_and_deactivated(lab, taught, tmp_path):
    autosave = shutil.copy(taught, lab.folder / "autosave.safetensors")
    lab.be_the_robot()
    panels, merges = (
        lab.listen("sensor_msgs/msg/Image", "panel"),
        lab.listen("multimodal_perception/msg/Merge", "merges"),
    )
    first, second, third, *others = load_model(taught).catalogue.concepts()
    narrator = [sys.executable, ROOT / "examples/subscriber.py", "--ros-args", "-r", "__ns:=/robot"]

    def teach(*words):
        return cli(words[0], "live", *words[1:], "--namespace", "robot").stdout

    def change(transition):
        step = build("lifecycle_msgs/msg/Transition", label=transition)
        assert lab.call("binding/change_state", "lifecycle_msgs/srv/ChangeState", transition=step).success

    with lab.graph(), subprocess.Popen(narrator, stdout=subprocess.PIPE, text=True) as example:
        try:
            teach("name", first, "é漢")
            teach("merge", second, "é漢")
            teach("forget", third)
            listed = json.loads(teach("concepts", "--json"))
            assert ([each["id"] for each in listed], listed[0]["name"]) == ([first, *others], "é漢")
            assert "_vision.png" in teach("imagine", "é漢", "--out", tmp_path)
            assert "running node autosaves" in cli("name", autosave, first, "mine", ok=False).stderr
            lab.until(lambda: merges)
            assert (merges[0].retired, merges[0].heir) == (second, first)

            change("deactivate")
            lab.play(6)
            lab.until(lambda: lab.statuses("binding")[-1].message == "inactive")
            lab.wait(1)
            assert not lab.percepts
            change("activate")
            teach("freeze")
            lab.play(7)
            lab.until(lambda: panels)
            assert any(line.startswith(("That is", "I do not know")) for line in example.stdout)  # DDS logs there too.
        finally:
            example.terminate()
    assert (panels[0].encoding, panels[0].width > 500) == ("rgb8", True)
    assert (load_model(autosave).catalogue.name_of(first), load_model(autosave).history.episodes) == ("é漢", 120)


def test_the_latest_episode_is_taught_and_corrected(lab, taught):
    autosave = shutil.copy(taught, lab.folder / "autosave.safetensors")
    merges = lab.listen("multimodal_perception/msg/Merge", "merges")
    lab.be_the_robot()

    def listed():
        answer = lab.call("list_concepts", "multimodal_perception/srv/ListConcepts")
        return dict(zip(answer.names, answer.counts, strict=True))

    def name_concept(class_id, name):
        return lab.call("name_concept", "multimodal_perception/srv/NameConcept", class_id=class_id, name=name)

    with lab.graph():
        assert "no episode to name" in lab.call("name_episode", NAME_EPISODE, name="cat").message
        lab.play(6)
        lab.until(lambda: lab.percepts)
        assert name_concept(dog := lab.percepts[0].class_id, "dog").success
        before = listed()
        assert not lab.call("name_episode", NAME_EPISODE, name="unknown").success
        assert lab.call("name_episode", NAME_EPISODE, name="cta").success
        assert "is cat, concept" in cli("teach", "live", "cat", "--namespace", "robot").stdout
        assert listed() == before | {"dog": before["dog"] - 1, "cat": 1}

        cat = int(lab.call("name_episode", NAME_EPISODE, name="cat").message.split()[-1])
        assert "kept as replaced-1" in name_concept(cat, "dog ").message
        lab.until(lambda: merges and merges[-1].retired == cat)
        assert ([each.heir for each in merges[-2:]], listed()) == ([cat, dog], before)
    assert load_model(autosave).catalogue.find(cat) == load_model(autosave).catalogue.find("dog") == dog


@pytest.mark.parametrize("binder", ["gated", "gwr"])
def test_the_papers_binders_name_the_class_of_the_latest_episode(lab, lesson, binder):
    robot = Perception(settings={"binder": binder, "gated.stages": [50, 50, 100]})
    robot.replay(lesson(20, 1))
    robot.save(lab.folder.parent / "start")
    lab.be_the_robot()
    with lab.graph("--model", lab.folder.parent / "start", "--frozen"):
        lab.play(6)
        lab.until(lambda: lab.percepts)
        assert lab.call("name_episode", NAME_EPISODE, name="cup").success
    assert load_model(lab.folder / "autosave.safetensors").catalogue.find("cup") == lab.percepts[0].class_id


def test_two_robots_keep_apart(lab, taught):
    shutil.copy(taught, lab.folder / "autosave.safetensors")
    others = lab.listen("multimodal_perception/msg/Percept", "/other/percept")
    lab.be_the_robot()
    with running(COMMAND, "run", "--namespace", "other"), lab.graph():
        lab.until(lambda: lab.node.count_publishers("/other/percept"))
        lab.play(7)
        lab.until(lambda: lab.percepts)
        listed = lab.call("/other/list_concepts", "multimodal_perception/srv/ListConcepts")
    assert (lab.percepts[0].class_id >= 0, others, listed.names) == (True, [], [])
