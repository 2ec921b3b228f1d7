"""Nothing is lost, and what is too large is refused before it is read."""

import json
import multiprocessing
import struct
import time
import zlib

import numpy as np
import pytest
import safetensors.numpy
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from support import COMMAND, ROOT, cli

from multimodal_perception.errors import UserError
from multimodal_perception.models import load_model, save_model
from multimodal_perception.models.file import MAX_BYTES, Snapshot
from multimodal_perception.settings import override

FIXTURES = ROOT / "test/fixtures/format_1"
BINDERS = ["concept", "gated", "gwr"]


def keep_saving(models, path):
    while True:
        for model in models:
            save_model(model, path)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_model_that_learned_on_a_gpu_opens_without_one(tmp_path):
    model = load_model(FIXTURES / "gated.safetensors")
    model.config = override(model.config, {"training.device": "cuda"})
    save_model(model, tmp_path / "model")
    opened = load_model(tmp_path / "model")
    assert (opened.config.training.device, opened.catalogue.concepts()) == ("auto", model.catalogue.concepts())


def test_two_hundred_kills_leave_the_old_model_or_the_new(tmp_path):
    files, path = [FIXTURES / f"{binder}.safetensors" for binder in BINDERS[:2]], tmp_path / "model"
    models, whole, found = [load_model(file) for file in files], set(), set()
    for model in models:
        save_model(model, path)
        whole.add(path.read_bytes())
    for delay in np.random.default_rng(0).uniform(0, 0.04, 200):
        saver = multiprocessing.get_context("fork").Process(target=keep_saving, args=[models, path])
        saver.start()
        time.sleep(delay)
        saver.kill()
        saver.join()
        found.add(path.read_bytes())
    assert found == whole
    assert list(tmp_path.glob(".*.partial")), "no kill fell within a save"


@settings(max_examples=150)
@given(
    st.sampled_from(BINDERS), st.lists(st.tuples(st.integers(0, 6000), st.binary(max_size=3)), min_size=1, max_size=3)
)
def test_a_damaged_model_is_refused_or_unharmed(tmp_path_factory, binder, changes):
    data, path = (
        bytearray((FIXTURES / f"{binder}.safetensors").read_bytes()),
        tmp_path_factory.getbasetemp() / "damaged",
    )
    for place, new in changes:
        data[place : place + 1] = new
    path.write_bytes(data)
    try:
        assert (
            load_model(path).catalogue.concepts() == load_model(FIXTURES / f"{binder}.safetensors").catalogue.concepts()
        )
    except UserError as error:
        assert str(path) in str(error)


@settings(max_examples=100)
@given(st.sampled_from(BINDERS), st.integers(0, 10**4), st.sampled_from([None, np.ravel, np.transpose, np.sum]))
def test_a_model_with_a_true_checksum_and_wrong_arrays_never_crashes_the_loader(
    tmp_path_factory, binder, place, change
):
    file, path = FIXTURES / f"{binder}.safetensors", tmp_path_factory.getbasetemp() / "forged"
    with safetensors.safe_open(file, "numpy") as opened:
        header, state = json.loads(opened.metadata()["multimodal_perception"]), safetensors.numpy.load_file(file)
    value = state.pop(key := sorted(state)[place % len(state)])
    state |= {key: np.array(change(value), order="C")} if change else {}
    header["checksum"] = Snapshot({key: header[key] for key in ("config", "names")}, state).checksum
    safetensors.numpy.save_file(state, path, {"multimodal_perception": json.dumps(header)})
    try:
        assert load_model(path).config.binder == binder
    except UserError as error:
        assert "damaged" in str(error)


def png_of(side):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b"")


def capped(*arguments):
    return cli("--data=1500000000", COMMAND, *arguments, command="prlimit", ok=False)


def test_files_past_the_limits_are_refused_under_a_memory_cap(tmp_path):
    for name, side, samples, rate in [("a", 7000, 8000 * 700, 8000), ("b", 60_000, 1000, 768_000)]:
        (tmp_path / f"{name}.png").write_bytes(png_of(side))
        soundfile.write(
            tmp_path / f"{name}.flac" if rate == 8000 else tmp_path / f"{name}.wav", np.zeros(samples), rate
        )
    said = capped("check", tmp_path, "--config", "scene").stdout
    for cause in ("7000x7000", "far too large", "lasts 700 s", "768000 Hz is outside"):
        assert cause in said
    with (tmp_path / "model").open("wb") as sparse:
        sparse.truncate(MAX_BYTES + 1)
    assert "over the limit of 4 GB" in capped("concepts", tmp_path / "model").stderr
    assert "less than or equal to 10000" in capped("check", tmp_path, "--set", "concept.max_concepts=50000").stderr
