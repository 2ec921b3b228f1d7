import pytest

from multimodal_perception.errors import UserError
from multimodal_perception.evaluation.scores import score
from multimodal_perception.recordings.labels import Label, read_labels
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
