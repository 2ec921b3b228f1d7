import subprocess
import sys

import pytest
from support import ROOT

from multimodal_perception.errors import UserError
from multimodal_perception.settings import check_compatible, load_config, override, read_parameters
from multimodal_perception.settings.loading import PRESETS


def written(tmp_path, text):
    (tmp_path / "config.yaml").write_text(text)
    return load_config(tmp_path / "config.yaml")


@pytest.mark.parametrize("preset", PRESETS)
def test_a_preset_survives_being_overridden(preset):
    assert override(load_config(preset), {}) == load_config(preset)


def test_a_file_changes_a_preset_or_lists_its_own_senses(tmp_path):
    assert list(written(tmp_path, "episodes: {gap: 2}").senses) == ["joints", "vision", "audio"]
    assert list(written(tmp_path, "senses: {ear: {kind: audio}}").senses) == ["ear"]
    config = written(tmp_path, "extends: whiteboard\nsenses: {joints: null, vision: {size: 16}}")
    assert (list(config.senses), config.senses["vision"].mode) == (["vision", "audio"], "whiteboard")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("episodes: {gapp: 1}", r"unknown setting episodes.gapp \(did you mean gap"),
        ("senses: {ear: {kind: audio, mels: 0}}", "senses.ear.mels: .* but it is 0"),
        ("senses: {audio: {mels: 20}}", "senses.audio needs a `kind`"),
        ("senses: {my/ear: {kind: audio}}", "my/ear"),
        ("episodes: {gap: .nan}", "episodes.gap"),
        ("extends: nothing", "not one of the presets"),
        ("a: [", "not valid YAML"),
        ("", "must hold settings"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        written(tmp_path, text)


def test_a_parameter_file_gives_the_settings_of_our_nodes_only(tmp_path):
    (tmp_path / "parameters.yaml").write_text("""
robot:
  binding: {ros__parameters: {activate: false, episodes: {gap: 2.0}}}
  camera: {ros__parameters: {seed: 5}}
/other/binding: {ros__parameters: {binder: gwr}}
/**: {ros__parameters: {episodes.gap: 1.0, episodes.longest: 20.0}}
""")
    values = read_parameters(tmp_path / "parameters.yaml", "/robot", ["binding"])
    assert values == {"episodes.gap": 2, "episodes.longest": 20}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "there is no parameter file"),
        ("episodes: {gap: 2}", "has no ros__parameters"),
        ("a: [", "not valid YAML"),
    ],
)
def test_a_parameter_file_that_would_change_nothing_is_an_error(tmp_path, text, cause):
    if text:
        (tmp_path / "parameters.yaml").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_parameters(tmp_path / "parameters.yaml", "", ["binding"])


def test_a_gwr_model_refuses_its_senses_in_another_order():
    """A dump of parameters sorts them."""
    saved = override(load_config(), {"binder": "gwr"})
    with pytest.raises(UserError, match="in the order joints, vision, audio"):
        check_compatible(saved, saved.model_copy(update={"senses": dict(sorted(saved.senses.items()))}), "model")


def test_the_reference_page_is_current():
    page = subprocess.run([sys.executable, ROOT / "tools/settings_page.py"], capture_output=True, text=True, check=True)
    assert page.stdout == (ROOT / "docs/settings.md").read_text(), "run `make docs`"
