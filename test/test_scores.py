import pytest

from multimodal_perception.errors import UserError
from multimodal_perception.evaluation.room import RoomScores
from multimodal_perception.evaluation.scores import score
from multimodal_perception.recordings.labels import NO_THING, Label, RoomLabel, Sighting, read_labels, write_labels
from multimodal_perception.recordings.percepts import Verdict, percept_writer, read_verdicts
from multimodal_perception.signals.percept import Percept

LABELS = [Label(2.0 * index, 2.0 * index + 1, label) for index, label in enumerate("aabb")]


def scored(*classes):
    return score(
        [Verdict(2 * at + 0.2, 2 * at + 1.2, each) for at, each in enumerate(classes) if each is not None], LABELS
    )


def test_scores():
    perfect = scored(7, 7, 3, 3)
    assert (perfect.ari, perfect.nmi, perfect.accuracy) == (1, 1, 1)
    assert (perfect.concepts, perfect.confusion) == ([7, 3], [[2, 0], [0, 2]])
    assert (scored(1, 2, 1, 2).ari, scored(1, 2, 1, 2).accuracy) == (-0.5, 0.5)


def test_unknown_and_missed_episodes_are_never_right():
    scores = scored(7, 7, -1, None)
    assert (scores.accuracy, scores.unknown, scores.missed) == (0.5, 1, 1)
    with pytest.raises(UserError, match="no percept overlaps"):
        score([Verdict(100, 101, 0)], LABELS)


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label\n1.5,2,cat\n",
        "\ufeffMy labels\r\n\r\nLabel; Start ;END\r\n;;\r\ncat ;1.5;2\r\n",
        "start\tend\tlabel\n1.5\t2\tcat",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_bytes(text.encode())
    assert read_labels(tmp_path / "labels.csv") == [Label(1.5, 2, "cat")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2", "no header row"),
        ("start;end;label\n1,500;2;cat", "line 2: '1,500'"),
        ("start,end,label\n1,2", "no label"),
    ],
)
def test_bad_labels_name_the_cause(tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_labels(tmp_path / "labels.csv")


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".mcap"])
def test_percepts_are_read_back_from_every_format(tmp_path, suffix):
    path = tmp_path / f"percepts{suffix}"
    for _ in range(2):
        with percept_writer(path) as write:
            write(Percept(1.5, 2.5, -1, "=1+1", 0.5, [0.25], 0.1, 0.2, ["vision"], "", [3]), dict)
    assert read_verdicts(path) == [Verdict(1.5, 2.5, -1)]
    assert (b"'=1+1" in path.read_bytes()) == (suffix == ".csv")


def test_words_are_one_label_in_any_case_and_letters_are_not(tmp_path):
    (tmp_path / "labels.csv").write_text("start,end,label\n1,2,cup\n3,4,Cup\n5,6,A\n7,8,a\n")
    assert [each.label for each in read_labels(tmp_path / "labels.csv")] == ["cup", "cup", "A", "a"]


BOX, ELSEWHERE = (0.1, 0.1, 0.4, 0.4), (0.3, 0.3, 0.6, 0.6)
SENTENCES = [
    RoomLabel(0, 1, "cup", BOX, (0.2, 0.4), "cup", "cup", (Sighting("toy car", ELSEWHERE), Sighting("cow", BOX))),
    RoomLabel(2, 3, "cup", BOX, (2.2, 2.4), "cup", "cup"),
    RoomLabel(4, 5, "cow", BOX, (4.2, 4.4), "cow"),
    RoomLabel(6, 7, NO_THING, (), (6.2, 6.4), "cup"),
    RoomLabel(7.3, 8.3, NO_THING),
]
RIGHT = [
    Verdict(0, 1, 7, 0, BOX, (0.2, 0.4)),
    Verdict(0, 1, 3, 0, ELSEWHERE),
    Verdict(2, 3, 7, 1, BOX, (2.1, 2.6)),
    Verdict(4, 5, 3, 2, BOX, (4.2, 4.4)),
    Verdict(6, 7.35, 7, 3, (), (6.2, 6.4)),
    Verdict(7.35, 8.3, -1, 4),
]


def test_a_room_is_scored_by_each_episodes_first_percept():
    scores = score(RIGHT, SENTENCES)
    assert (scores.ari, scores.episodes, scores.labels) == (1, 3, ["cow", "cup"])
    assert scores.room == RoomScores(5, cut_as_one=1, boxes_right=1, heard_on_word=1, heard_not_said=0)
    assert scored(7, 7, 3, 3).room is None


@pytest.mark.parametrize(
    ("last", "share"),
    [([(6, 8.3)], 0.6), ([(6, 6.8), (6.8, 7), (7.3, 8.3)], 0.8), ([(6, 6.5), (7.3, 8.3)], 0.8), ([], 0.6)],
    ids=["joined", "split", "cut short", "missed"],
)
def test_sentences_that_are_cut_wrongly(last, share):
    assert score([*RIGHT[:4], *(Verdict(*limits, -1) for limits in last)], SENTENCES).room.cut_as_one == share


def test_wrong_boxes_and_words():
    verdicts = [*RIGHT[:2], RIGHT[2]._replace(box=ELSEWHERE), *RIGHT[3:5], Verdict(7.35, 8.3, 3, 4, (), (7.5, 7.7))]
    assert score(verdicts, SENTENCES).room == RoomScores(5, 1, 2 / 3, heard_on_word=0.8, heard_not_said=0.2)


def test_what_was_hidden_or_never_shown_has_no_score():
    assert score([Verdict(*each[:4]) for each in RIGHT], SENTENCES).room == RoomScores(5, 1, None, None, None)
    chatter = score(RIGHT[4:], SENTENCES[3:])
    assert (chatter.episodes, chatter.room) == (0, RoomScores(2, 1, None, 1, None))


def test_room_labels_are_read_back(tmp_path):
    write_labels(tmp_path / "labels.csv", SENTENCES)
    assert read_labels(tmp_path) == SENTENCES


@pytest.mark.parametrize(
    ("cells", "cause"), [("1.2,,", "not a number"), ("1.4,1.2,", "ends before"), (",,cup 0.1", "thing and its box")]
)
def test_bad_room_labels_name_the_cause(tmp_path, cells, cause):
    (tmp_path / "labels.csv").write_text(f"start,end,label,word_start,word_end,others\n1,2,cup,{cells}")
    with pytest.raises(UserError, match=f"line 2.*{cause}"):
        read_labels(tmp_path)
