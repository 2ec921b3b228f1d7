"""The nodes as a lab's own program meets them: through topics and services."""

import os
import shutil
import subprocess

import numpy as np
from lab import MODEL_FILE, SENSES, TRIGGER
from support import COMMAND

from multimodal_perception.models import load_model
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
        assert imagined["joints"][0].joint_names == list(SENSES["joints"].names)
        assert np.ptp(imagined["vision"][0].data) > 100
        assert np.ptp(imagined["audio"][0].samples) > 0.5

        assert lab.call("name_episode", "multimodal_perception/srv/NameEpisode", name="that one").success
        assert lab.call(
            "name_concept", "multimodal_perception/srv/NameConcept", class_id=percept.class_id, name="first"
        ).success
        assert lab.call("imagine", "multimodal_perception/srv/Imagine", class_id=percept.class_id).success
        lab.until(lambda: len(imagined["vision"]) > 1)
        assert "no concept 999" in lab.call("imagine", "multimodal_perception/srv/Imagine", class_id=999).message

        assert not lab.call("save_model", MODEL_FILE, name="../escaped").success
        assert lab.call("save_model", MODEL_FILE, name="mine").success
        assert lab.call("reset_model", TRIGGER).success
        assert load_model(lab.folder / "replaced-1.safetensors").name_of(percept.class_id) == "first"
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
    assert saved.name_of(percept.class_id) == "first"
    assert saved.binder.state()["memory/seen"] == mine.binder.state()["memory/seen"] > 120
    assert not os.path.lexists(lab.folder.parent / "escaped.safetensors")


def test_a_retired_id_is_announced(lab, lesson):
    merges = lab.listen("multimodal_perception/msg/Merge", "merges")
    played = ["--source", lesson(120), "--rate", "0", "--domain", os.environ["ROS_DOMAIN_ID"], "--namespace", "robot"]
    with subprocess.Popen([COMMAND, "run", *played], stdout=subprocess.DEVNULL) as process:
        try:
            lab.until(lambda: merges and any(merges[0].retired in percept.absorbed for percept in lab.percepts))
        finally:
            process.terminate()
    assert merges[0].heir != merges[0].retired
