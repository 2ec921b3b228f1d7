"""The room over real nodes."""

import os
import subprocess

import pytest
from support import COMMAND, cli, json_lines

from multimodal_perception import Perception
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.signals.decoding import to_picture
from multimodal_perception.signals.percept import PERCEPT


def test_the_nodes_agree_with_replay_and_say_what_is_in_view(lab, room_bag, tiny, tmp_path):
    robot, frames = Perception("room", tiny), Bag(room_bag).read(["/camera/image_raw/compressed"])
    for _, arrival, message in list(frames)[15::15]:
        robot.teach("something", vision=to_picture(message, arrival).pixels)
    robot.save(tmp_path / "model")
    in_view, panels = lab.listen(PERCEPT, "in_view"), lab.listen("sensor_msgs/msg/Image", "panel")
    played = ["--source", room_bag, "--model", "model", "--rate", "1.5", "--namespace", "robot", "--out", "live.jsonl"]
    command = [COMMAND, "run", *played, "--domain", os.environ["ROS_DOMAIN_ID"]]

    def locate(concept):
        return lab.call("locate", "multimodal_perception/srv/Locate", concept=concept)

    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        try:
            lab.until(lambda: any(each.class_name == "something" and len(each.box) == 4 for each in in_view), 120)
            lab.until(lambda: len(locate("something").box) == 4)
            assert "no concept 'nothing'" in locate("nothing").message
            lab.until(lambda: panels and process.poll() is not None, 120)
        finally:
            process.terminate()
    assert process.returncode == 0
    assert len({each.end for each in in_view}) > len({each.end for each in lab.percepts})

    cli("replay", room_bag, "--model", "model", "--out", "replay.jsonl", cwd=tmp_path)
    live, replayed = json_lines(tmp_path / "live.jsonl"), json_lines(tmp_path / "replay.jsonl")
    for one, other in zip(live, replayed, strict=True):
        assert all(one[key] == other[key] for key in ("start", "end", "episode", "class_id", "observed"))
        assert one["box"] == pytest.approx(other["box"], abs=1e-5)
