"""The room's pipeline, with encoders of random weights. test_real_data.py has the real ones."""

import cv2
import numpy as np
import pytest
from support import cli
from test_videos import film

from multimodal_perception import Perception
from multimodal_perception.encoders.runtime import Network
from multimodal_perception.errors import UserError
from multimodal_perception.models import load_model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.labels import read_labels
from multimodal_perception.signals.decoding import to_picture, to_sound
from multimodal_perception.signals.samples import SECOND

RED, BLUE = (210, 30, 30), (30, 60, 210)


def scene(*things, size=(240, 320)):
    """Each thing is a colour and a box, in shares of the picture."""
    pixels = np.random.default_rng(0).normal(150, 3, (*size, 3)).astype(np.uint8)
    for colour, box in things:
        left, top, right, bottom = (np.array(box) * (size[::-1] * 2)).astype(int)
        pixels[top:bottom, left:right] = colour
    return pixels


@pytest.fixture
def robot(tiny):
    robot = Perception("room", tiny)
    robot.teach("red", vision=scene((RED, (0.4, 0.3, 0.7, 0.7))))
    robot.teach("blue", vision=scene((BLUE, (0.2, 0.4, 0.45, 0.8))))
    return robot


@pytest.mark.parametrize("size", [(240, 320), (720, 1280), (640, 360)])
def test_taught_things_are_found_wherever_they_lie(robot, size):
    red, blue = (0.1, 0.15, 0.38, 0.5), (0.6, 0.45, 0.88, 0.8)
    percepts = robot.notice(vision=(view := scene((RED, red), (BLUE, blue), size=size)))
    boxes = {each.class_name: each.box for each in percepts}
    assert boxes == {"red": pytest.approx(red, abs=0.04), "blue": pytest.approx(blue, abs=0.04)}
    assert len({each.episode for each in percepts}) == 1
    assert robot.locate("blue", vision=view).box == boxes["blue"]
    assert robot.locate("blue", vision=scene((RED, red), size=size)) is None
    assert [each.class_name for each in robot.notice(vision=scene(size=size))] == ["unknown"]


def test_a_box_is_of_the_whole_picture_when_only_a_region_is_watched(tiny):
    robot, box = Perception("room", tiny | {"senses.vision.region": [0.5, 0.0, 1.0, 1.0]}), (0.65, 0.35, 0.85, 0.65)
    assert robot.teach("red", vision=scene((RED, box))).box == pytest.approx(box, abs=0.04)
    assert robot.imagine("red")["vision"].pixels[32, 32] == pytest.approx(RED, abs=8)


def test_only_a_concepts_own_things_can_be_seen_in_a_saved_model(robot, tmp_path):
    talk = np.random.default_rng(0).normal(0, 0.1, 32_000), 16_000
    for _ in range(3):
        robot.learn(vision=scene(((30, 200, 30), (0.3, 0.3, 0.6, 0.7)), (RED, (0.7, 0.1, 0.95, 0.45))), audio=talk)
    robot.save(tmp_path / "model")
    codecs = load_model(tmp_path / "model").codecs
    assert not len(codecs["audio"].state()["features"])
    middles = codecs["vision"].state()["features"].reshape(-1, 64, 64, 3)[:, 32, 32] * 255
    assert middles == pytest.approx(np.array([RED, BLUE]), abs=8)
    robot.forget("red")
    robot.save(tmp_path / "model")
    assert len(load_model(tmp_path / "model").codecs["vision"].state()["features"]) == 1
    robot.report(tmp_path / "report.html")


@pytest.mark.parametrize("binder", ["concept", "gated", "gwr"])
def test_each_sentence_is_one_episode_for_every_binder(room_bag, tiny, binder, tmp_path):
    robot = Perception("room", tiny | {"binder": binder, "gated.stages": [20, 20, 20]})
    episodes = {each.episode: each for each in robot.replay(room_bag) if "audio" in each.observed}
    for percept, label in zip(episodes.values(), read_labels(room_bag), strict=True):
        assert (percept.start, percept.end) == pytest.approx((label.start, label.end), abs=0.35)
        assert percept.observed == ["vision", "audio"]
    robot.save(tmp_path / "model")
    assert Perception.load(tmp_path / "model").concepts() == robot.concepts()
    robot.report(tmp_path / "report.html")


def test_a_fed_stream_gives_what_a_replay_gives(room_bag, tiny):
    robot, bag, fed = Perception("room", tiny), Bag(room_bag), []
    assert robot.in_view() == []
    for topic, arrival, message in bag.read(bag.types):
        if topic == "/audio":
            sound = to_sound(message, arrival)
            fed += robot.feed(sound.stamp / SECOND, audio=(sound.samples, sound.rate))
        else:
            picture = to_picture(message, arrival)
            fed += robot.feed(picture.stamp / SECOND, vision=picture.pixels)
    assert robot.in_view()[0].end == pytest.approx(picture.stamp / SECOND, abs=0.2)
    assert fed + robot.flush() == Perception("room", tiny).replay(room_bag)


def test_a_stream_says_where_a_thing_is_now(robot):
    for step in range(40):
        robot.feed(step / 10, vision=scene((RED, box := (0.1 + step / 80, 0.3, 0.4 + step / 80, 0.7))))
    assert robot.locate("red").box == pytest.approx(box, abs=0.07)
    with pytest.raises(UserError, match="vision: expected a time"):
        robot.feed(float("nan"), vision=scene())


def test_the_encoder_runs_again_only_when_something_new_comes_into_view(robot, monkeypatch):
    passes, run = [], Network.__call__
    monkeypatch.setattr(Network, "__call__", lambda *given: passes.append(1) or run(*given))
    for step in range(30):
        robot.feed(step / 10, vision=scene(red := (RED, (0.1 + step / 400, 0.15, 0.38 + step / 400, 0.5))))
        seen = robot.in_view()
    assert (len(passes) < 6, seen[0].box) == (True, pytest.approx(red[1], abs=0.06))
    for step in range(30, 33):
        robot.feed(step / 10, vision=scene(red, (BLUE, (0.6, 0.45, 0.88, 0.8))))
    assert {each.class_name for each in robot.in_view()} == {"red", "blue"}


def test_a_taught_kind_is_in_also_and_can_be_located(robot, tmp_path):
    robot.save(tmp_path / "model")
    cli("teach", "model", "red", "--kind", "warm", cwd=tmp_path)
    assert "red  (a kind of warm)" in cli("concepts", "model", cwd=tmp_path).stdout
    assert "cannot be a kind" in cli("teach", "model", "warm", "--kind", "red", cwd=tmp_path, ok=False).stderr
    robot, view = Perception.load(tmp_path / "model"), scene((RED, box := (0.1, 0.15, 0.38, 0.5)))
    assert robot.perceive(vision=view).also == robot.kinds("red") != robot.kinds("blue")
    cv2.imwrite(tmp_path / "view.png", view[..., ::-1])
    said = cli("locate", "model", "warm", "red", "--in", "view.png", cwd=tmp_path).stdout
    assert [*map(float, said.split())] == pytest.approx(box, abs=0.04)
    assert "blue is not seen" in cli("locate", "model", "blue", "--in", "view.png", cwd=tmp_path, ok=False).stderr


def test_a_remembered_episode_is_corrected_by_its_number(robot, tmp_path):
    robot.teach("red", vision=(pink := scene(((230, 110, 130), (0.3, 0.3, 0.6, 0.7)))))
    robot.save(tmp_path / "model")
    assert "not remembered" in cli("teach", "model", "pink", "--episode", 9, cwd=tmp_path, ok=False).stderr
    cli("teach", "model", "pink", "--episode", 3, cwd=tmp_path)
    robot = Perception.load(tmp_path / "model")
    assert [each[1:] for each in robot.concepts()] == [("red", 1), ("blue", 1), ("pink", 1)]
    assert robot.perceive(vision=pink).class_name == "pink"
    assert robot.imagine("pink")["vision"].pixels[32, 32] == pytest.approx((230, 110, 130), abs=8)


def test_a_thing_is_taught_from_a_video(tiny, tmp_path):
    frames = [(step / 10, scene((RED, (0.2 + step / 100, 0.3, 0.5 + step / 100, 0.7)))) for step in range(30)]
    film(tmp_path / "red.mp4", frames)
    Perception("room", tiny).save(tmp_path / "model")
    cli("teach", "model", "red", "red.mp4", cwd=tmp_path)
    assert Perception.load(tmp_path / "model").perceive(vision=frames[3][1]).class_name == "red"
