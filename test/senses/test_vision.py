import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spoiling import ACROSS, lit, shifted
from support import T0, correlation, sense_episodes

from multimodal_perception.signals.samples import SECOND, Picture

ZIGZAG = np.array([[0, 0], [60, 0], [0, 80], [60, 80]])
CORNER = np.array([[0, 0], [0, 80], [60, 80]])


def board(level=220):
    return (np.full((240, 320, 3), level) * np.linspace(1, 0.75, 320)[:, None]).astype(np.uint8)


def inked(image, shape=ZIGZAG, at=(100, 60), colour=(0, 0, 0)):
    return cv2.polylines(image.copy(), [(shape + at).astype(np.int32)], False, colour, 4)


def with_hand(image, colour=(140, 110, 100)):
    return cv2.line(image.copy(), (150, 130), (260, 260), colour, 55)


def seen(*views, noise=0.0, mode="whiteboard", size=None, spoil=None):
    """Each view lasts a second."""
    random = np.random.default_rng(0)
    frames = (cv2.resize(view, size) if size else view for view in views for _ in range(10))
    if spoil:
        frames = [spoil(frame, index / 10, random) for index, frame in enumerate(frames)]
    noisy = (random.normal(frame, noise).clip(0, 255).astype(np.uint8) if noise else frame for frame in frames)
    pictures = (Picture(T0 + index * SECOND // 10, frame) for index, frame in enumerate(noisy))
    return sense_episodes(pictures, kind="vision", mode=mode)


def plain(shape=ZIGZAG):
    return seen(board(), inked(board(), shape)).features[0]


@given(
    st.sampled_from([(0, 0, 0), (1, 0, 0), (0, 0.5, 0), (0, 0, 1), (1, 0.9, 0.1), (0.5, 0.5, 0.5)]),
    st.tuples(st.integers(6, 250), st.integers(6, 150)),
    st.integers(110, 255),
    st.sampled_from([(160, 120), (320, 240), (640, 480)]),
)
def test_ink_of_any_colour_is_found_anywhere(colour, at, level, size):
    ink = tuple(0.75 * level * share for share in colour)
    (features,) = seen(board(level), inked(board(level), at=at, colour=ink), size=size).features
    assert correlation(features, plain()) > 0.85


@given(st.integers(20, 110), st.integers(0, 12))
def test_a_small_cut_out_drawing_is_all_ink(side, margin):
    """Its strokes are thick for its size, and may touch its edges."""
    whole = inked(board())
    cut_out = whole[58 - margin : 143 + margin, 98 - margin : 163 + margin]
    small = cv2.resize(cut_out, (side * cut_out.shape[1] // len(cut_out), side), interpolation=cv2.INTER_AREA)
    sense = seen().sense
    assert correlation(sense.whole(Picture(0, small)), sense.whole(Picture(0, whole))) > 0.8


def test_the_picture_waits_for_the_hand_to_leave_and_a_wipe_is_no_episode():
    ink = inked(board())
    found = seen(board(), with_hand(board()), with_hand(ink), ink, ink, with_hand(ink), board(), noise=4)
    assert found.times == [pytest.approx((1.0, 3.2), abs=0.05)]
    assert correlation(found.features[0], plain()) > 0.95


def test_old_marks_and_the_frame_are_not_writing():
    used = cv2.rectangle(inked(board(), CORNER, (20, 20)), (8, 8), (312, 232), (40, 40, 40), 3)
    (features,) = seen(used, used, inked(used, at=(180, 100))).features
    assert correlation(features, plain()) > 0.95


def test_the_same_drawing_after_a_wipe_is_a_new_episode():
    assert len(seen(board(), inked(board()), board(), inked(board())).features) == 2


def test_a_change_of_light_is_no_episode():
    assert seen(board(), board(160), board(240), noise=3).times == []


def test_frame_mode_keeps_the_thing_shown_in_colour():
    thing = cv2.circle(board(), (160, 120), 70, (200, 30, 30), -1)
    found = seen(board(), thing, thing, mode="frame")
    assert found.sense.render(found.features[0]).pixels[16, 16].tolist() == [200, 30, 30]


def test_a_hand_in_the_first_view_is_not_taken_for_the_board():
    assert len(seen(with_hand(board()), board(), inked(board()), board(), inked(board(), CORNER)).features) == 2


def test_a_hand_that_is_lighter_than_the_wall_does_not_hide_the_board():
    room = cv2.rectangle(board(), (0, 190), (320, 240), (60, 60, 60), -1)
    low_hand = cv2.rectangle(room.copy(), (130, 165), (200, 240), (140, 140, 140), -1)
    assert len(seen(room, low_hand, inked(room), room, low_hand, inked(room, CORNER)).features) == 2


def test_a_white_hand_before_a_grey_wall_does_not_become_the_clear_view():
    room = board()
    room[170:] = 0.8 * room[170:]
    lesson = [inked(room, at=(40, 40)), room, with_hand(room, (195, 195, 195)), inked(room), room, inked(room)]
    assert [end - start < 2.5 for start, end in seen(room, *lesson).times] == [True] * 3


UNSTEADY = {
    "tremor": lambda frame, _, random: shifted(frame, *random.normal(0, 2, 2)),
    "sway": lambda frame, time, _: shifted(frame, 5 * np.sin(3 * time), 4 * np.cos(2 * time)),
    "flicker": lambda frame, _, random: lit(frame, random.uniform(0.8, 1)),
    "a lamp to one side": lambda frame, time, _: lit(frame, 0.8 + 0.2 * ACROSS * np.sin(time)),
}


@pytest.mark.parametrize("fault", UNSTEADY)
@pytest.mark.parametrize("mode", ["whiteboard", "frame"])
def test_an_unsteady_camera_or_light_neither_hides_a_change_nor_makes_one(mode, fault):
    room = cv2.rectangle(inked(board(), CORNER, (30, 30)), (14, 14), (306, 226), (40, 40, 40), 3)
    thing = inked(room, at=(180, 100)) if mode == "whiteboard" else cv2.circle(room.copy(), (190, 130), 50, 200, -1)
    views = [room] * 3 + [thing] * 3
    found, clean = seen(*views, noise=2, mode=mode, spoil=UNSTEADY[fault]), seen(*views, mode=mode)
    assert found.times == [pytest.approx(clean.times[0], abs=0.6)]
    assert correlation(found.features[0], clean.features[0]) > 0.85
