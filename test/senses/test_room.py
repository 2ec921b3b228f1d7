"""The room's senses: sentences out of noise, and what moves by itself in a view that never rests."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import T0, sense_episodes

from multimodal_perception.senses.vision.looks import Look
from multimodal_perception.settings import load_config
from multimodal_perception.signals.samples import SECOND, Picture, Sound

SENSES = {name: sense.model_dump() for name, sense in load_config("room").senses.items()}
RATE = 16_000


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([160, 1600, 4000]))
def test_sentences_part_at_short_pauses_over_a_fan_and_a_whine(seed, chunk):
    random, time = np.random.default_rng(seed), np.arange(9 * RATE) / RATE
    spans = [(2.0, 3.5), (3.87, 5.0), (5.8, 7.4)]
    syllables = sum((time > start) & (time < end) for start, end in spans) * (1.2 + np.sin(25 * time))
    whine = 0.02 * np.sin(2 * np.pi * 900 * time) * (time > 5.3)
    samples = (random.normal(size=len(time)) * (0.003 + 0.05 * syllables) + whine).astype(np.float32)
    sounds = [Sound(T0 + at * SECOND // RATE, samples[at : at + chunk], RATE) for at in range(0, len(time), chunk)]
    found = sense_episodes(sounds, {"gap": 0}, **SENSES["audio"])
    assert np.array(found.times) == pytest.approx(np.array(spans), abs=0.1)


@settings(max_examples=4)
@given(st.integers(0, 1000))
def test_only_what_moves_by_itself_is_marked_while_the_head_pans_and_the_light_drifts(seed):
    random = np.random.default_rng(seed)
    room, thing = (cv2.resize(random.integers(40, 200, (n, n, 3), np.uint8), (10 * n,) * 2) for n in (50, 6))
    pictures = []
    for step in range(16):
        top, left = 50 + random.integers(3), 40 + 4 * step
        pixels = room[top : top + 240, left : left + 320].copy()
        pixels[40 + 5 * step :, 150:][:60, :60] = thing
        pictures.append(Picture(T0 + step * SECOND // 10, (pixels * (1 + step / 80)).astype(np.uint8)))
    looks = sense_episodes(pictures, **SENSES["vision"]).features[0]
    look = Look.from_row(looks[-1])
    assert look.sides == (320, 240)
    assert look.motion[:, 40:50].max() > 0.6
    assert look.motion[:, :30].mean() < 0.03
    assert np.median(look.flow[:, :30, 0]) == pytest.approx(8, abs=1)


@given(st.integers(0, 1000))
def test_a_look_comes_through_its_row_unchanged(seed):
    random = np.random.default_rng(seed)
    motion, flow = random.random((50, 90), np.float32), random.random((50, 90, 2), np.float32)
    look = Look(random.integers(256, size=(200, 360, 3), dtype=np.uint8), motion, flow, (1920, 1080))
    again = Look.from_row(look.to_row())
    assert all(np.array_equal(value, getattr(again, name)) for name, value in vars(look).items())
