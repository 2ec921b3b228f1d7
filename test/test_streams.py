"""Streams as they really come give the same classes as the clean recording."""

import io
import json
from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly
from support import cli, json_lines, outline, rewritten

from multimodal_perception import pipeline
from multimodal_perception.errors import UserError
from multimodal_perception.models import load_model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.deserialisers import audio_common_types
from multimodal_perception.recordings.types import build, known_types
from multimodal_perception.settings import load_config, override
from multimodal_perception.signals.encoding import to_header
from multimodal_perception.signals.samples import SECOND

ALL = ["joints", "vision", "audio"]
BYTES, TYPED = audio_common_types(typed=False), audio_common_types(typed=True)
LAYOUT = build("std_msgs/msg/MultiArrayLayout", dim=[], data_offset=0)


def on(name, change):
    """Applies `change` to one topic. It gives messages, or (topic, message) pairs."""

    def apply(topic, message):
        changed = change(message) if name in topic else [message]
        return [each if isinstance(each, tuple) else (topic, each) for each in changed]

    return apply


def restamped(message, stamp):
    old = message.header.stamp.sec * SECOND + message.header.stamp.nanosec
    return [replace(message, header=to_header(build, stamp(old)))]


def joints(message, order, extra=()):
    names, positions = [message.name[index] for index in order], message.position[list(order)]
    return replace(message, name=[*extra, *names], position=np.append(np.full(len(extra), np.nan), positions))


def picture(message, encoding, convert, padding=0, big=False, step=True):
    rows = np.ascontiguousarray(convert(message.data.reshape(240, 320, 3)))
    data = np.pad(rows.view(np.uint8).reshape(len(rows), -1), ((0, 0), (0, padding)))
    size = {"height": 240 if encoding == "nv12" else len(rows), "width": rows.shape[1], "step": data.shape[1] * step}
    return [replace(message, data=data.ravel(), encoding=encoding, is_bigendian=big, **size)]


def mosaic(pixels):
    rows, columns = np.indices(pixels.shape[:2])
    return pixels[rows, columns, np.array([[1, 0], [2, 1]])[rows % 2, columns % 2]]


def nv12(pixels):
    planes = cv2.cvtColor(pixels, cv2.COLOR_RGB2YUV_I420)
    return np.vstack([planes[:240], planes[240:].reshape(2, -1).T.reshape(120, 320)])


def pcm(message, channels=1):
    return np.repeat(message.samples * 32767, channels).astype("<i2")


def audio(types, name, *fields):
    return types.types[f"audio_common_msgs/msg/{name}"](*fields)


def bare(message, info_from=0, coding="wave"):
    info = ("/audio_info", audio(BYTES, "AudioInfo", 2, 16000, "S16LE", 0, coding))
    return [*[info] * (message.header.stamp.sec >= info_from), audio(BYTES, "AudioData", pcm(message, 2).view("u1"))]


def typed(message):
    fields = [np.empty(0, kind) for kind in ("f4", "i4", "i2", "i1", "u1")]
    data = audio(TYPED, "AudioData", *fields[:2], pcm(message), *fields[3:])
    return [
        audio(
            TYPED,
            "AudioStamped",
            message.header,
            audio(TYPED, "Audio", data, audio(TYPED, "AudioInfo", 8, 1, 16000, 1600)),
        )
    ]


def resampled(message, rate, channels=1):
    samples = np.repeat(resample_poly(message.samples, rate, 16000, padtype="line"), channels).astype(np.float32)
    return [replace(message, samples=samples, sample_rate=rate, channels=channels)]


def colour(code):
    return lambda pixels: cv2.cvtColor(pixels, code)


def grown(pixels):
    return cv2.resize(pixels, (640, 480))


TICKS = count()
VARIANTS = {
    "joints reordered, among others": on("joint", lambda m: [joints(m, range(6, -1, -1), ["neck"])]),
    "joints interleaved": on("joint", lambda m: [joints(m, range(3)), joints(m, [], ["neck"]), joints(m, range(3, 7))]),
    "joints with NaN": on("joint", lambda m: [replace(m, position=m.position * (1 if next(TICKS) % 20 else np.nan))]),
    "joints in degrees": (
        on("joint", lambda m: [replace(m, position=np.degrees(m.position))]),
        None,
        {"senses.joints.degrees": True},
    ),
    "padded bgra": on("camera", lambda m: picture(m, "bgra8", colour(cv2.COLOR_RGB2BGRA), padding=8)),
    "mono with step 0": on("camera", lambda m: picture(m, "mono8", colour(cv2.COLOR_RGB2GRAY), step=False)),
    "big-endian mono16": on(
        "camera", lambda m: picture(m, "mono16", lambda p: (p[..., 1] * 256.0).astype(">u2"), big=True)
    ),
    "bayer": on("camera", lambda m: picture(m, "bayer_grbg8", mosaic)),
    "yuv422": on("camera", lambda m: picture(m, "yuv422", colour(cv2.COLOR_RGB2YUV_UYVY))),
    "nv12": on("camera", lambda m: picture(m, "nv12", nv12)),
    "a change of size": on("camera", lambda m: picture(m, "rgb8", grown) if m.header.stamp.sec > 8 else [m]),
    "bytes with their info": (on("audio", bare), BYTES, {}),
    "a late info": (on("audio", lambda m: bare(m, info_from=9)), BYTES, {}),
    "no info": (
        on("audio", lambda m: bare(m, 99)),
        BYTES,
        {"senses.audio.pcm_rate": 16000, "senses.audio.pcm_channels": 2},
    ),
    "the other audio_common": (on("audio", typed), TYPED, {}),
    "Int16MultiArray": (
        on("audio", lambda m: [("/sound_array", build("std_msgs/msg/Int16MultiArray", layout=LAYOUT, data=pcm(m)))]),
        None,
        {"senses.audio.pcm_rate": 16000},
    ),
    "8 kHz": on("audio", lambda m: resampled(m, 8000)),
    "48 kHz in four channels": on("audio", lambda m: resampled(m, 48000, 4)),
    "no stamps": on("/", lambda m: restamped(m, lambda _: 0)),
    "a camera minutes ahead": on("camera", lambda m: restamped(m, lambda old: old + 300 * SECOND)),
    "joints minutes ahead": on("joint", lambda m: restamped(m, lambda old: old + 90 * SECOND)),
    "a camera whose clock drifts": on("camera", lambda m: restamped(m, lambda old: round(1.1 * old) + 900 * SECOND)),
}


def perceived(path, taught, settings, only=None):
    model = load_model(taught, lambda saved: override(saved, settings))
    return [percept for _, percept in pipeline.replay(Bag(path), model, learn=False, only=only)]


@pytest.fixture(scope="module")
def clean(lesson, taught):
    return perceived(lesson(3, 4), taught, {})


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_same_classes(name, lesson, taught, clean, tmp_path):
    change, types, settings = VARIANTS[name] if isinstance(VARIANTS[name], tuple) else (VARIANTS[name], None, {})
    found = perceived(rewritten(lesson(3, 4), tmp_path / "bag", change, types), taught, settings)
    assert [(each.class_id, each.observed) for each in found] == [(each.class_id, ALL) for each in clean]
    assert [each.start for each in found] == pytest.approx([each.start for each in clean], abs=0.4)
    assert all(each.class_id >= 0 and each.surprise < 0.5 for each in found)  # So no sense was outvoted.


def test_the_live_nodes_treat_streams_as_replay_does(lesson, taught, clean, tmp_path):
    ahead = rewritten(lesson(3, 4), tmp_path / "ahead", VARIANTS["a camera minutes ahead"])
    bag = rewritten(ahead, tmp_path / "bag", *VARIANTS["a late info"][:2])
    cli("run", "--source", bag, "--model", taught, "--frozen", "--rate", 0, "--out", tmp_path / "live.jsonl")
    found = json_lines(tmp_path / "live.jsonl")
    assert [(each["class_id"], each["observed"]) for each in found] == [(each.class_id, ALL) for each in clean]


def test_a_microphone_minutes_behind_is_realigned(lesson, tmp_path):
    def later(topic, message):
        return [(topic, each) for each in restamped(message, lambda old: old + 200 * SECOND * ("audio" not in topic))]

    found, clean = outline(rewritten(lesson(2), tmp_path / "bag", later)), outline(lesson(2))
    assert [senses for _, senses in found] == [ALL, ALL]
    assert [start for start, _ in found] == pytest.approx([start for start, _ in clean], abs=0.3)


def test_one_clock_far_from_the_recorders_keeps_its_time_line(lesson, tmp_path):
    path = rewritten(lesson(2), tmp_path / "bag", on("/", lambda m: restamped(m, lambda old: old + 500 * SECOND)))
    assert [(round(start - 500, 1), senses) for start, senses in outline(path)] == outline(lesson(2))


def test_no_episode_spans_a_reset(lesson, tmp_path):
    def reset(old):
        return old + 100 * SECOND if old < 8.5 * SECOND else old

    episodes = list(
        pipeline.cut_episodes(
            Bag(rewritten(lesson(3, 4), tmp_path / "bag", on("/", lambda m: restamped(m, reset)))), load_config()
        )
    )
    assert max(each.end - each.start for each in episodes) < 5 * SECOND
    assert [list(each.features) for each in (episodes[0], episodes[-1])] == [ALL, ALL]
    assert episodes[0].start > 100 * SECOND > episodes[-1].start


@pytest.mark.parametrize(("until", "observed"), [(0, [["joints", "audio"]] * 2), (6, [ALL, ["joints", "audio"]])])
def test_a_sense_may_die_or_never_start(lesson, tmp_path, until, observed):
    path = rewritten(lesson(2), tmp_path / "bag", on("camera", lambda m: [m] * (m.header.stamp.sec <= until)))
    assert [senses for _, senses in outline(path)] == observed


@pytest.mark.parametrize("described", [True, False])
def test_mp3_is_never_learned_as_pcm(lesson, tmp_path, described):
    soundfile.write(file := io.BytesIO(), np.random.default_rng(0).normal(0, 0.1, 200_000), 16000, format="MP3")
    chunks = iter(np.array_split(np.frombuffer(file.getvalue(), np.uint8), 200))

    def mp3(message):
        return [*bare(message, 0 if described else 99, "mp3")[:-1], audio(BYTES, "AudioData", next(chunks))]

    with pytest.raises(UserError, match="coded as mp3"):
        outline(rewritten(lesson(2), tmp_path / "bag", on("audio", mp3), BYTES), **{"senses.audio.pcm_rate": 16000})


def test_audio_with_no_info_says_what_it_lacks(lesson, tmp_path):
    with pytest.raises(UserError, match=r"no AudioInfo.*pcm_rate"):
        outline(rewritten(lesson(2), tmp_path / "bag", on("audio", lambda m: bare(m, 99)), BYTES))


def test_touch_is_added_by_configuration_alone(lesson, tmp_path):
    random = np.random.default_rng(0)

    def touch(message):
        time = message.header.stamp.sec + message.header.stamp.nanosec / SECOND
        x, y, z = (9.8 + 0.001 * time + random.normal(0, 0.01, 3) + [3 * (2.5 < time < 3.2), 0, 0]).tolist()
        part = build("geometry_msgs/msg/Vector3", x=x, y=y, z=z)
        wrench = build("geometry_msgs/msg/Wrench", force=part, torque=part)
        return [message, ("/wrist", build("geometry_msgs/msg/WrenchStamped", header=message.header, wrench=wrench))]

    path = rewritten(lesson(2), tmp_path / "bag", on("joint", touch), known_types())
    assert [senses for _, senses in outline(path, **{"senses.force.kind": "vector"})] == [[*ALL, "force"], ALL]


def test_check_describes_each_stream(lesson):
    streams = json.loads(cli("check", lesson(2), "--json").stdout)["streams"]
    assert [(each["topic"], each["rate"], each["size"], each["faults"]) for each in streams] == [
        ("/joint_states", 100, "7 joints", []),
        ("/camera/image_raw", 10, "320x240", []),
        ("/audio", 10, "1600 samples at 16000 Hz", []),
    ]


def test_check_gives_the_fix_for_each_fault(lesson, tmp_path):
    def spoiled(topic, message):
        if "joint" in topic:
            return [(topic, replace(message, position=np.degrees(message.position)))] * (message.header.stamp.sec != 5)
        if "camera" in topic:
            return [(topic, *restamped(replace(message, data=0 * message.data), lambda old: old + 2 * SECOND))]
        return [(topic, replace(message, sample_rate=8000))]

    said = cli("check", rewritten(lesson(2), tmp_path / "bag", spoiled), ok=False).stdout
    for words in ("degrees: true", "1 gaps, of up to 1.0 s", "black or blank", "+2.0 s off", "2.00 s of sound"):
        assert words in said
