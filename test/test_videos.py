"""Video files, as phones and cameras write them."""

import json
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from support import cli, json_lines

from multimodal_perception import Perception
from multimodal_perception.errors import UserError
from multimodal_perception.pipeline import cut_episodes
from multimodal_perception.recordings import open_recording
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.settings import load_config
from multimodal_perception.signals.decoding import to_picture, to_sound
from multimodal_perception.signals.samples import SECOND

RED, GREY = (200, 40, 40), (160, 160, 160)
CODECS = {
    "a.mp4": ("libx264", "aac"),
    "IMG_1.MOV": ("libx265", "aac"),
    "a.mkv": ("libx264", "flac"),
    "a.webm": ("libvpx", "libopus"),
    "a.Avi": ("mpeg4", "libmp3lame"),
    "h264.avi": ("libx264", "pcm_s16le"),
}
QUICK = {"libx264": {"preset": "veryfast"}, "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"}}


def view(shown=True, size=(96, 128)):
    pixels = np.full((*size, 3), GREY, np.uint8)
    pixels[-size[0] // 8 :] = 30
    pixels[: size[0] // 2, : size[1] // 2] = RED if shown else GREY
    return pixels


def showing(times=None):
    """A red thing comes into view at 2 s."""
    return [(time, view(time >= 2)) for time in (np.arange(100) / 25 if times is None else times)]


def word(rate=48_000, start=0):
    """It is said from 2 s to 2.4 s, over faint noise."""
    time = np.arange(start * rate, 4 * rate) / rate
    loudness = 0.4 * np.sin(np.pi * np.clip((time - 2) / 0.4, 0, 1))
    return loudness * np.sin(2 * np.pi * 300 * time**2) + np.random.default_rng(0).normal(0, 1e-3, len(time))


def film(path, pictures=(), sound=(), codecs=None, rate=48_000, layout="mono", start=0, options=None, set_up=None):
    """`pictures` are (time, pixels), and the sound begins at `start`. `set_up` is given the video stream."""
    (video, audio), packets = codecs or CODECS.get(path.name, CODECS["a.mp4"]), []
    tick = Fraction(1, 25 if path.suffix.lower() == ".avi" else 1000)
    with av.open(str(path), "w", options=options) as container:
        if pictures:
            eye = container.add_stream(video, 25, QUICK.get(video), time_base=tick)
            context = eye.codec_context
            context.height, context.width = pictures[0][1].shape[:2]
            context.thread_count, context.gop_size = 1, 10
            if set_up:
                set_up(eye)
        if len(sound):
            ear = container.add_stream(audio, rate, layout=layout)
            frame = av.AudioFrame.from_ndarray(sound[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = rate, start * rate, Fraction(1, rate)
            for block in av.AudioResampler(frame_size=1024, format="fltp").resample(frame):
                packets += ear.encode(block)
            packets += ear.encode()
        for time, pixels in pictures:
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round(time / tick), tick
            packets += eye.encode(frame)
        packets += eye.encode() if pictures else []
        container.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path


def read(path):
    """Its pictures, its sounds and its damage."""
    video = open_recording(path, load_config("scene"))
    rows = list(video.read(video.types))
    assert [arrival for _, arrival, _ in rows] == sorted(arrival for _, arrival, _ in rows)
    return *([sample for topic, _, sample in rows if topic == kind] for kind in ("video", "audio")), video.damage


def times(samples):
    return [sample.stamp / SECOND for sample in samples]


def episodes(path, preset="scene"):
    config = load_config(preset)
    return list(cut_episodes(open_recording(path, config), config))


@pytest.mark.parametrize("name", CODECS)
def test_a_clean_video_gives_its_episode_on_time_with_no_warning(tmp_path, caplog, name):
    pictures, sounds, damage = read(film(tmp_path / name, showing(), word()))
    assert np.diff(times(pictures[1:])) == pytest.approx([0.04] * 98, abs=1e-3)  # AVI's muxer may delay the second.
    assert min(pictures[0].stamp, sounds[0].stamp) == 1
    (episode,) = episodes(tmp_path / name)
    assert (list(episode.features), episode.start / SECOND) == (["vision", "audio"], pytest.approx(2, abs=0.1))
    assert (damage, caplog.text) == ([], "")


def test_the_commands_and_the_api_take_a_video(tmp_path):
    path = film(tmp_path / "a.mp4", showing(), word())
    report = json.loads(cli("check", path, "--config", "scene", "--json").stdout)
    seen = report["streams"][0]
    assert (seen["topic"], seen["messages"], seen["rate"], seen["offset"]) == ("video", 100, 25, 0)
    cli("replay", path, "--config", "scene", "--out", tmp_path / "out.jsonl")
    assert [line["start"] for line in json_lines(tmp_path / "out.jsonl")] == [
        percept.start for percept in Perception("scene").replay(path)
    ]


def test_a_filmed_whiteboard_gives_the_episodes_of_its_bag(lesson, tmp_path):
    rows = list(Bag(lesson(2)).read(["/camera/image_raw", "/audio"]))
    pictures = [to_picture(message, 0) for topic, _, message in rows if topic != "/audio"]
    sounds = [to_sound(message, 0) for topic, _, message in rows if topic == "/audio"]
    origin, sound = sounds[0].stamp, np.concatenate([each.samples for each in sounds])
    frames = [((each.stamp - origin) / SECOND, each.pixels) for each in pictures]
    filmed = episodes(film(tmp_path / "a.mp4", frames, sound, rate=sounds[0].rate), "whiteboard")
    assert [list(each.features) for each in filmed] == [["vision", "audio"]] * 2
    for one, other in zip(filmed, episodes(lesson(2), "whiteboard"), strict=True):
        assert one.end == pytest.approx(other.end - origin, abs=0.5 * SECOND)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_pictures_are_turned_and_mirrored_as_the_file_asks(tmp_path, turns, mirrored):
    path = film(tmp_path / "a.mp4", [(0, view())], set_up=lambda eye: eye.set_display_rotation(90 * turns, mirrored))
    (picture,), _, _ = read(path)
    upright = np.rot90(view(), turns)[:, :: -1 if mirrored else 1]
    assert np.abs(picture.pixels - upright.astype(int)).mean() < 5


def test_a_4k_hdr_frame_is_scaled_down(tmp_path):
    def hlg(eye):
        context = eye.codec_context
        context.pix_fmt, context.color_trc, context.color_primaries, context.colorspace = "yuv420p10le", 18, 9, 9

    (picture,), _, _ = read(film(tmp_path / "IMG_1.MOV", [(0, view(size=(2160, 3840)))], set_up=hlg))
    assert picture.pixels.shape == (720, 1280, 3)
    assert picture.pixels[[9, 9], [9, -9]] == pytest.approx(np.array([RED, GREY]), abs=25)


def test_wide_pixels_become_square(tmp_path):
    def widen(eye):
        eye.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert read(film(tmp_path / "a.mp4", [(0, view())], set_up=widen))[0][0].pixels.shape == (96, 192, 3)


@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
def test_uneven_frames_keep_their_own_times(tmp_path, name):
    taken = np.cumsum([0, *np.random.default_rng(0).choice([0.017, 0.033, 0.1, 0.2], 40)])
    pictures, _, damage = read(film(tmp_path / name, showing(taken)))
    assert (times(pictures), damage) == (pytest.approx(taken, abs=1e-3), [])


def test_a_frame_that_stays_up_is_no_gap(tmp_path, caplog):
    (episode,) = episodes(film(tmp_path / "a.mkv", showing([0, 0.04, 0.08, 2, 2.04, 3.96]), word()))
    assert (list(episode.features), episode.end < 3 * SECOND, caplog.text) == (["vision", "audio"], True, "")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize(("seen", "heard"), [(0, 1), (1, 0), (100, 101)])
def test_streams_that_start_apart_stay_in_step(tmp_path, name, seen, heard):
    pictures, sounds, damage = read(film(tmp_path / name, showing(seen + np.arange(50) / 25), word(), start=heard))
    starts = np.array([seen, heard]) - min(seen, heard)
    assert (times([pictures[0], sounds[0]]), damage) == (pytest.approx(starts, abs=0.03), [])


@pytest.mark.parametrize(
    ("codec", "rate", "layout"),
    [
        ("pcm_u8", 8000, "mono"),
        ("pcm_s24le", 96_000, "stereo"),
        ("pcm_f64le", 22_050, "quad"),
        ("libopus", 48_000, "5.1"),
        ("aac", 44_100, "7.1"),
    ],
)
def test_sound_of_any_form_is_heard_without_pictures(tmp_path, codec, rate, layout):
    path = film(tmp_path / "a.mkv", sound=word(rate), codecs=(None, codec), rate=rate, layout=layout)
    pictures, sounds, damage = read(path)
    samples = np.concatenate([each.samples for each in sounds])
    assert (pictures, damage, sounds[0].rate) == ([], [], rate)
    assert np.average(np.arange(len(samples)), weights=samples**2) / rate == pytest.approx(2.2, abs=0.04)
    assert 0.03 < samples.max() < 0.5


def test_a_video_with_no_sound_is_only_watched(tmp_path, caplog):
    assert [list(each.features) for each in episodes(film(tmp_path / "a.mp4", showing()))] == [["vision"]]
    assert "no topic for the sense audio" in caplog.text


def test_a_cover_picture_is_no_camera(tmp_path):
    def cover(eye):
        eye.codec_context.pix_fmt, eye.disposition = "rgb24", Disposition.attached_pic

    path = film(tmp_path / "a.mp4", [(0, view())], word(), ("png", "aac"), set_up=cover)
    assert list(open_recording(path, load_config()).types) == ["audio"]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm", "a.Avi"])
def test_a_cut_video_is_read_up_to_the_cut(tmp_path, name):
    path = film(tmp_path / name, showing(), word(), options={"movflags": "faststart"} if "mp4" in name else None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    pictures, sounds, damage = read(path)
    assert damage
    assert 1.5 < times(pictures)[-1] < 3.5
    assert 1.5 < times(sounds)[-1] < 3.5


def test_damage_in_the_middle_costs_only_its_own_frames(tmp_path):
    path = film(tmp_path / "a.mp4", showing(), word())
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 4] + bytes(2000) + data[len(data) // 4 + 2000 :])
    pictures, sounds, damage = read(path)
    assert "is damaged" in damage[0]
    assert 80 < len(pictures) < 100
    assert times([pictures[-1], sounds[-1]]) == pytest.approx([4, 4], abs=0.1)


@pytest.mark.parametrize("kept", [0, 20, 9000])
def test_a_video_without_its_index_is_one_clear_error(tmp_path, kept):
    path = film(tmp_path / "a.mp4", showing(), word())
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(UserError, match=r"a\.mp4"):
        read(path)


@pytest.mark.parametrize("name", CODECS)
def test_a_damaged_video_is_read_or_refused_but_never_crashes(tmp_path, name):
    path, random = film(tmp_path / name, showing()[:20], word()[:40_000]), np.random.default_rng(0)
    whole = np.fromfile(path, np.uint8)
    for _ in range(20):
        data = whole.copy()
        data[random.integers(len(data), size=20)] = random.integers(256, size=20)
        data.tofile(path)
        try:
            video = open_recording(path, load_config())
            list(video.read(video.types))
        except UserError as error:
            assert name in str(error)
