"""Through the faults of real sensors, a lesson gives the clean percepts or names a cause. It never differs silently."""

import json
import logging
import os
import re
from dataclasses import replace
from logging.handlers import BufferingHandler

import numpy as np
import pytest
import spoiling
from spoiling import MILD, SEVERE, STAMPS, TOPICS, Rows
from support import cli, rewritten

from multimodal_perception import pipeline
from multimodal_perception.checking import check_recording
from multimodal_perception.models import load_model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.settings import load_config, override
from multimodal_perception.signals.samples import SECOND

EXERCISES = 4
MIXTURES = int(os.environ.get("MIXTURES", 30))
MENDED = {spoiling.glitches: "is impossible", spoiling.bad_stamps: "times of arrival are used"}


@pytest.fixture(scope="module")
def rows(lesson):
    bag = Bag(lesson(EXERCISES, 4))
    return {sense: [row[1:] for row in bag.read([topic])] for sense, topic in TOPICS.items()}


@pytest.fixture(scope="module")
def replay(rows, taught):
    """Whether changed rows give the clean percepts, and the warnings."""
    model = load_model(taught)

    def perceive(changed):
        heard = BufferingHandler(100)
        logging.getLogger().addHandler(heard)
        try:
            percepts = [percept for _, percept in pipeline.replay(Rows(rows | changed), model, learn=False)]
        finally:
            logging.getLogger().removeHandler(heard)
        return percepts, "\n".join(record.getMessage() for record in heard.buffer)

    clean, warnings = perceive({})
    assert ([(each.class_id >= 0, len(each.observed)) for each in clean], warnings) == ([(True, 3)] * EXERCISES, "")

    def alike(one, other):
        near = abs(one.start - other.start) < 0.6 and abs(one.end - other.end) < 0.6
        return near and (one.class_id, one.observed) == (other.class_id, other.observed)

    def compare(**changed):
        percepts, warnings = perceive(changed)
        return len(percepts) == len(clean) and all(map(alike, percepts, clean)), warnings

    return compare


def named(faults):
    pairs = [(sense, fault) for sense, each in faults.items() for fault in each]
    return [pytest.param(*pair, id=f"{pair[0]} {pair[1].__name__}") for pair in pairs]


@pytest.mark.parametrize(("sense", "fault"), named(MILD))
def test_a_mild_fault_changes_no_percept(rows, replay, sense, fault):
    same, warnings = replay(**{sense: fault(np.random.default_rng(0), rows[sense])})
    assert same
    assert MENDED[fault] in warnings if fault in MENDED else not warnings


@pytest.mark.parametrize("sense", TOPICS)
@pytest.mark.parametrize("stamps", STAMPS)
def test_bad_stamps_fall_back_on_arrival(rows, replay, sense, stamps):
    same, warnings = replay(**{sense: spoiling.restamped(rows[sense], STAMPS[stamps])})
    assert same
    assert re.fullmatch(f"lesson: {sense}: its stamps .* the times of arrival are used.*", warnings)


def test_stamps_may_stick_midway_on_a_clock_far_from_the_recorders(rows, replay):
    stuck = spoiling.restamped(rows["joints"], lambda stamp: 900 * SECOND + min(stamp, 8 * SECOND))
    same, warnings = replay(joints=stuck)
    assert (same, "stuck" in warnings) == (True, True)


def test_degrees_are_recognised(rows, replay):
    same, warnings = replay(joints=spoiling.moved(rows["joints"], np.degrees))
    assert (same, "taken for degrees" in warnings) == (True, True)


@pytest.mark.parametrize("seed", range(MIXTURES))
def test_a_mixture_of_faults_gives_the_clean_percepts_or_names_a_cause(rows, replay, seed):
    """With mild faults alone, it must be the clean percepts."""
    random, changed, severe = np.random.default_rng(seed), dict(rows), []
    for sense in TOPICS:
        chances = dict.fromkeys(SEVERE[sense], 0.05) | dict.fromkeys(MILD[sense], 0.35) | {spoiling.bad_stamps: 0.2}
        chosen = [fault for fault, chance in chances.items() if random.random() < chance]
        for fault in sorted(chosen, key=lambda fault: fault not in (spoiling.noise_suppressor, spoiling.noise_gate)):
            print(sense, fault.__name__)
            changed[sense] = fault(random, changed[sense])
            severe += [sense] * (fault in SEVERE[sense])
    same, warnings = replay(**changed)
    causes = [line for line in warnings.splitlines() if not re.search("|".join(MENDED.values()), line)]
    if severe:
        assert same or any(line.startswith(f"lesson: {sense}: ") for sense in severe for line in causes)
    else:
        assert (same, causes) == (True, [])


@pytest.mark.parametrize(
    ("sense", "fault", "cause"),
    [
        ("vision", spoiling.frozen, "takes part in only 0 of 4 episodes: in the others, it finds no new ink"),
        ("vision", spoiling.violent_shaking, "never rests, and takes part in only 0 of 4 episodes: .* camera shakes"),
        ("vision", spoiling.wrong_encoding, "not in their stated encoding: .* UYVY and YUYV"),
        ("joints", spoiling.frozen, "takes part in only 0 of 4 episodes: in the others, none of its joints moves"),
        ("joints", spoiling.spinning, "never rests, and keeps 1 of 2 episodes running to .*: r_wrist_yaw keeps moving"),
        ("audio", spoiling.drowned, "takes part in only 0 of 4 episodes: in the others, no sound rises"),
        ("audio", spoiling.clipping, "clipped; lower"),
        ("audio", lambda _, rows: rows[:50], "sent nothing during 3 of 4 episodes"),
    ],
)
def test_check_and_replay_name_the_sense_that_is_lost_and_why(rows, replay, sense, fault, cause):
    changed = {sense: fault(np.random.default_rng(0), rows[sense])}
    faults = {each.sense: " ".join(each.faults) for each in check_recording(Rows(rows | changed), load_config())}
    assert re.search(cause, faults.pop(sense))
    assert not any(faults.values())
    assert re.search(f"lesson: {sense}: .*{cause}", replay(**changed)[1])


def test_following_the_advice_on_a_spinning_joint_restores_the_episodes(rows):
    recording, config = Rows(rows | {"joints": spoiling.spinning(None, rows["joints"])}), load_config()
    blamed = re.search(r"(\w+) keeps moving", check_recording(recording, config)[0].faults[0])[1]
    config = override(config, {"senses.joints.names": [n for n in config.senses["joints"].names if n != blamed]})
    assert [len(each.features) for each in pipeline.cut_episodes(recording, config)] == [3] * EXERCISES
    assert not any(each.faults for each in check_recording(recording, config))


@pytest.mark.parametrize("followed", [[], ["wheel"]])
def test_a_wheel_that_has_turned_far_is_not_taken_for_degrees(rows, followed):
    with_wheel = [
        (arrival, replace(each, name=[*each.name, "wheel"], position=np.append(each.position, 146)))
        for arrival, each in rows["joints"]
    ]
    config = override(load_config(), {"senses.joints.names": [*load_config().senses["joints"].names, *followed]})
    assert not any(each.faults for each in check_recording(Rows(rows | {"joints": with_wheel}), config))


def test_other_joints_may_come_long_before_ours(rows):
    others = [row for row in spoiling.other_joints(np.random.default_rng(0), rows["joints"]) if row[0] < 9 * SECOND]
    later = {sense: [row for row in each if row[0] > 6 * SECOND] for sense, each in rows.items()}
    later["joints"] += [row for row in others if "r_elbow" not in row[1].name]
    assert not any(each.faults for each in check_recording(Rows(later), load_config()))


def test_run_logs_a_lost_sense(lesson, tmp_path):
    first = next(Bag(lesson(EXERCISES, 4)).read([TOPICS["vision"]]))[2]

    def freeze(topic, message):
        return [(topic, replace(first, header=message.header) if "camera" in topic else message)]

    said = cli("run", "--source", rewritten(lesson(EXERCISES, 4), tmp_path / "bag", freeze), "--rate", 0).stderr
    assert len(re.findall(r"WARN.*vision: it takes part in only 0 .* no new ink", said)) == 1
    # If the run lasts some seconds, the vision node says so too.
    assert len(re.findall(r"WARN.*no new ink", said)) == said.count("WARN") <= 2


def test_check_lists_every_topic_even_if_it_cannot_choose(lesson, tmp_path):
    def twice(topic, message):
        return [(topic + side, message) for side in (["/left", "/right"] if "camera" in topic else [""])]

    bag = rewritten(lesson(2), tmp_path / "bag", twice)
    said = json.loads(cli("check", bag, "--json", ok=False).stdout)
    assert said["topics"]["/camera/image_raw/left"] == "sensor_msgs/msg/Image"
    assert ["several topics" in " ".join(each["faults"]) for each in said["streams"]] == [False, True, False]
    (tmp_path / "force.yaml").write_text("senses: {force: {kind: vector}}")
    unusable = cli("check", bag, "--config", tmp_path / "force.yaml", ok=False)
    assert re.search(r"/joint_states +sensor_msgs/msg/JointState", unusable.stdout)
    assert "no messages for any sense" in unusable.stderr
