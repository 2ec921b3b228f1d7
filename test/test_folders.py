"""Folders of files as people, phones and spreadsheets save them."""

import json

import av
import numpy as np
import pillow_heif
import pytest
import soundfile
from PIL import ExifTags, Image
from support import cli

from multimodal_perception.errors import UserError
from multimodal_perception.recordings import Collection
from multimodal_perception.recordings.labels import read_labels
from multimodal_perception.recordings.media import read_picture, read_sound
from multimodal_perception.settings import load_config

UPRIGHT = np.kron([[[200, 40, 40], [40, 200, 40]], [[40, 40, 200], [220] * 3]], np.ones((32, 48, 1))).astype(np.uint8)
TONE = (0.5 * np.hanning(8000) * np.sin(2 * np.pi * 700 * np.arange(8000) / 16000)).astype(np.float32)


def filled(folder, *names):
    for file in (folder / name for name in names):
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.suffix.lower() == ".png":
            Image.fromarray(UPRIGHT).save(file)
        else:
            soundfile.write(file, TONE, 16000, format="WAV")
    return folder


def pairs(folder):
    rows = Collection(folder).assign(load_config("scene"))
    return [tuple(str(file.relative_to(folder)) for file in files.values()) for _, files in rows]


@pytest.mark.parametrize(
    "expected",
    [
        [("Cup1.PNG", "cup1.wav"), ("cup2.png", "CUP2.WAV")],
        [("caf\u00e9.png", "cafe\u0301.wav"), ("Th\u00c9.png", "the\u0301.wav")],
        [("Cup/1.png", "cup/1.wav"), ("Mug/1.png", "mug/1.wav")],
        [("A.png", "A.wav"), ("a.png", "a.wav")],
    ],
)
def test_files_pair_whatever_their_letter_case_or_unicode_form(tmp_path, expected):
    assert set(pairs(filled(tmp_path, *(name for pair in expected for name in pair)))) == set(expected)


def test_a_table_finds_its_files_whatever_their_letter_case_or_unicode_form(tmp_path):
    (tmp_path / "table.csv").write_text("pictures\\caf\u00e9.png,CUP.wav", encoding="utf-8")
    expected = "Pictures/cafe\u0301.PNG", "cup.wav"
    assert pairs(filled(tmp_path, *expected)) == [expected]


def test_hidden_files_and_folders_are_skipped_but_the_folder_itself_may_be_hidden(tmp_path):
    hidden = ["._a.png", ".Trash-1000/files/b.png", ".ipynb_checkpoints/a.png", "__MACOSX/a.wav", "Thumbs.db"]
    folder = filled(tmp_path / ".things", "a.png", "a.wav", *hidden)
    assert (pairs(folder), Collection(folder).left_out(load_config("scene"))) == ([("a.png", "a.wav")], None)


def test_check_and_replay_name_the_files_that_are_unpaired_or_left_out(tmp_path):
    folder = filled(tmp_path, "a.png", "a.wav", "b.png", "b.wma")
    said = json.loads(cli("check", folder, "--config", "scene", "--json", ok=False).stdout)
    vision, audio = (each["faults"] for each in said["streams"])
    assert (vision, audio[0].endswith(": b.png"), said["left_out"].endswith(": b.wma")) == ([], True, True)
    warnings = cli("replay", folder, "--config", "scene").stderr
    assert [audio[0] in warnings, said["left_out"] in warnings] == [True, True]


@pytest.mark.parametrize("name", ["table.csv", "labels.csv", "Labels.CSV"])
@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ","), ("utf-16", "\t"), ("cp1252", ";")])
def test_a_table_is_read_as_excel_saves_it(tmp_path, name, encoding, separator):
    rows = ["picture,sound,label", "thé.png,thé.wav,café", "œuf.png,œuf.wav,Löffel"]
    (tmp_path / name).write_bytes("\r\n".join(rows).replace(",", separator).encode(encoding))
    filled(tmp_path, "thé.png", "thé.wav", "œuf.png", "œuf.wav")
    assert pairs(tmp_path) == [("thé.png", "thé.wav"), ("œuf.png", "œuf.wav")]
    for source in (tmp_path, tmp_path / name):
        assert read_labels(source) == [(1, 1.5, "café"), (2, 2.5, "Löffel")]


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [("jpg", "RGB"), ("jpg", "CMYK"), ("png", "RGB"), ("png", "RGBA"), ("webp", "RGB"), ("tif", "RGB")],
)
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, 1), (3, 2), (8, 3)])
def test_a_picture_is_turned_as_its_exif_asks(tmp_path, suffix, mode, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(np.rot90(UPRIGHT, turns)).convert(mode).save(tmp_path / f"a.{suffix}", exif=exif)
    assert np.abs(read_picture(tmp_path / f"a.{suffix}").pixels - UPRIGHT.astype(int)).mean() < 5


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, 1)])
def test_heic_is_read_upright(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    pillow_heif.from_pillow(Image.fromarray(np.rot90(UPRIGHT, turns))).save(tmp_path / "a.HEIC", exif=exif.tobytes())
    assert np.abs(read_picture(tmp_path / "a.HEIC").pixels - UPRIGHT.astype(int)).mean() < 5


@pytest.mark.parametrize(("layout", "channels"), [("mono", 1), ("stereo", 2)])
def test_m4a_is_read(tmp_path, layout, channels):
    with av.open(tmp_path / "a.m4a", "w") as container:
        stream = container.add_stream("aac", 16000, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.tile(TONE, (channels, 1)), "fltp", layout)
        frame.sample_rate, frame.pts = 16000, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    sound = read_sound(tmp_path / "a.m4a")
    assert (sound.rate, sound.samples[:8000]) == (16000, pytest.approx(TONE, abs=0.05))
    with pytest.raises(UserError, match=r"raise episodes\.longest"):
        read_sound(tmp_path / "a.m4a", longest=0.2)


@pytest.mark.parametrize(("name", "read"), [("a.m4a", read_sound), ("a.heic", read_picture)])
def test_a_damaged_file_is_named(tmp_path, name, read):
    (tmp_path / name).write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    with pytest.raises(UserError, match=f"{name}.* damaged"):
        read(tmp_path / name)


def test_a_picture_past_the_limit_is_called_too_large(tmp_path):
    Image.new("1", (8000, 6000)).save(tmp_path / "a.png")
    with pytest.raises(UserError, match=r"a\.png: an image of 8000x6000 is too large"):
        read_picture(tmp_path / "a.png")
