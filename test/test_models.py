import os
from dataclasses import replace

import pytest

from multimodal_perception.errors import UserError
from multimodal_perception.models import Model, ModelFolder, load_model, save_model
from multimodal_perception.settings import load_config, override


def test_a_model_keeps_its_names_and_only_its_owner_reads_it(taught, tmp_path):
    model, path = load_model(taught), tmp_path / "model"
    concept = min(model.binder.concepts())
    model.teacher.name(concept, "é漢")
    save_model(model, path)
    assert load_model(path).catalogue.name_of(concept) == "é漢"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: data.replace(b"r_elbow", b"l_elbow"),
    ],
)
def test_damage_is_noticed(taught, tmp_path, damage):
    (tmp_path / "model").write_bytes(damage(taught.read_bytes()))
    with pytest.raises(UserError, match="damaged"):
        load_model(tmp_path / "model")


def test_a_newer_format_is_refused(tmp_path):
    replace(Model(load_config()).snapshot(), format=99).write(tmp_path / "model")
    with pytest.raises(UserError, match="format 99, which is newer"):
        load_model(tmp_path / "model")


def test_settings_may_change_unless_they_shape_the_model(taught):
    assert load_model(taught, lambda saved: override(saved, {"episodes.gap": 2})).config.episodes.gap == 2
    with pytest.raises(UserError, match=r"senses\.audio\.mels = 32, but it is now 20"):
        load_model(taught, lambda saved: override(saved, {"senses.audio.mels": 20}))


def test_a_failed_save_leaves_the_old_model(taught, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    save_model(load_model(taught), tmp_path / "model")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(Model(load_config()), tmp_path / "model")
    assert load_model(tmp_path / "model").binder.concepts()
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.parametrize("name", ["../out", "/tmp/out", "a/b", "..", ".lock", "link", "a\0b"])
def test_a_name_cannot_leave_the_folder(tmp_path, name):
    (tmp_path / "link.safetensors").symlink_to(tmp_path.parent / "outside")
    with pytest.raises(UserError, match="not a plain file name"):
        ModelFolder(tmp_path).file(name)


def test_two_nodes_cannot_share_a_folder(tmp_path):
    first = ModelFolder(tmp_path)
    with pytest.raises(UserError, match="another node"):
        ModelFolder(tmp_path)
    first.close()
