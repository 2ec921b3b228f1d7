"""The room: eighteen things and their words, learned from sentences in one pass, and tested frozen on others."""

from collections import Counter
from collections.abc import Container
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.common import arguments, seeds_of, spread, table
from benchmarks.room_lessons import Lesson, Plan, encoded
from benchmarks.room_peers import peer_figures
from multimodal_perception import Perception
from multimodal_perception.binders import UNKNOWN
from multimodal_perception.evaluation.room import iou
from multimodal_perception.evaluation.scores import score
from multimodal_perception.models import Model
from multimodal_perception.recordings.media import read_picture
from multimodal_perception.recordings.percepts import Verdict
from multimodal_perception.settings import load_config

SPEECH, BOTH = ("grid", "arabic"), ("vision", "audio")
EXAMS = {"held": (144, 110), "still": (90, 111), "unknown": (100, 112), "chatter": (150, 113)}  # Counts and seeds.
TOYS = ("bball", "lemon", "ocup", "orange", "pear", "plego", "wball", "yball", "ycup", "ylego")
_ROUNDED = (
    "By sight alone: ARI",
    "By sight alone: boxes with IoU over 0.5",
    "With the sentence: ARI",
    "A sentence leads to its thing, among three",
)
Figures = dict[str, float]


class Robot:
    is_rounded = True  # Whether the exams of known things go through the 8-bit encoder, as the product's do.

    def __init__(self, data: Path, out: Path, validation: bool, speech: str, staging: str, seed: int) -> None:
        threadpool_limits(1)
        self._where, self._speech, self._split = (data, out), speech, "check" if validation else "test"
        self.plan = Plan("fit" if validation else "train", speech, staging, 360 if staging == "held" else 540, seed)
        self.lesson, self.binder = encoded(data, out, self.plan), Model(load_config("room")).binder
        for situation in self.lesson.situations:
            self.binder.study(situation)

    def exam(self, staging: str) -> Lesson:
        if staging not in ("held", "still"):  # These are only looked at.
            return encoded(*self._where, Plan(self._split, "grid", staging, *EXAMS[staging]))
        return encoded(*self._where, Plan(self._split, self._speech, staging, *EXAMS[staging]), self.is_rounded)

    def verdicts(self, lesson: Lesson, senses: Container[str]) -> list[Verdict]:
        """As `replay --frozen --only` gives them."""
        verdicts = []
        for number, ((start, end), whole) in enumerate(zip(lesson.times, lesson.situations, strict=True)):
            situation = {name: parts for name, parts in whole.items() if name in senses}
            for belief, parts in self.binder.notice(situation) if situation else ():
                box, heard = (situation[name].places[parts[name]] if name in parts else np.empty(0) for name in BOTH)
                verdicts.append(Verdict(start, end, belief.class_id, number, (*box,), (*start + heard.astype(float),)))
        return verdicts

    def leads(self) -> float:
        """Three things lie still, and one is named: how often the first percept is heard, and has that one's box."""
        exam = self.exam("still")
        verdicts = self.verdicts(exam, BOTH)
        firsts = [(_first(verdicts, label), label) for label in exam.labels if label.box]
        return np.mean([bool(first.heard) and iou(first.box, label.box) > 0.5 for first, label in firsts])

    def misnamed(self, staging: str) -> float:
        verdicts = self.verdicts(self.exam(staging), ["vision"])
        return len({each.episode for each in verdicts if each.class_id != UNKNOWN}) / len({v.episode for v in verdicts})


def _first(verdicts: list[Verdict], label) -> Verdict:
    return max(verdicts, key=lambda each: min(each.end, label.end) - max(each.start, label.start))


def held(robot: Robot) -> Figures:
    exam, lesson = robot.exam("held"), robot.lesson
    seen, heard, both = (score(robot.verdicts(exam, each), exam.labels) for each in (["vision"], ["audio"], BOTH))
    taught, boxes = robot.verdicts(lesson, BOTH), Counter()
    for label in lesson.labels:
        if (first := _first(taught, label)).heard:
            boxes[first.class_id, iou(first.box, label.box) > 0.3] += 1
    right = sum(max(row[at] for at, each in enumerate(heard.concepts) if each != UNKNOWN) for row in heard.confusion)
    return {
        "Sentences cut as one episode": score(taught, lesson.labels).room.cut_as_one,
        "Concepts": len(concepts := robot.binder.concepts()),
        "Concepts that are mostly not on a named thing": sum(boxes[at, True] <= boxes[at, False] for at in concepts),
        "By sight alone: ARI": seen.ari,
        "By sight alone: called unknown": seen.unknown / seen.episodes,
        "By sight alone: boxes with IoU over 0.5": seen.room.boxes_right,
        "With the sentence: ARI": both.ari,
        "A sentence leads to its thing, among three": robot.leads(),
        "By ear alone: the word is known": right / heard.episodes,
        "By ear alone: things heard that were not said": heard.room.heard_not_said,
        "With the view: things heard that were not said": both.room.heard_not_said,
        "`heard` lies on the true word": both.room.heard_on_word,
        "Percepts with anything in `also`": np.mean(
            [bool(each.belief.also) for situation in exam.situations for each in robot.binder.notice(situation)]
        ),
        "Empty views with a name": robot.misnamed("chatter"),
        "Views of up to three unknown things with a name": robot.misnamed("unknown"),
    }


def still(robot: Robot) -> Figures:
    return {"Concepts": len(robot.binder.concepts()), "A sentence leads to its thing, among three": robot.leads()}


def rounding(robot: Robot) -> Figures:
    """What the encoder's 8-bit weights cost: each score, less that of the same exam through the unrounded encoder."""
    ours = held(robot)
    robot.is_rounded = False
    return {key: ours[key] - value for key, value in held(robot).items() if key in _ROUNDED}


def chatter(robot: Robot) -> Figures:
    """An hour of talk over empty views, half of it with names. Its sentences and views come again in new pairings."""
    talk, random = [each for each in robot.exam("chatter").situations if len(each) > 1], np.random.default_rng(0)
    for class_id in (before := robot.binder.concepts()):
        robot.binder.vouch(class_id)
    leads, changes = robot.leads(), []
    for seen, heard in random.integers(len(talk), size=(1100, 2)):
        changes += robot.binder.study({"vision": talk[seen]["vision"], "audio": talk[heard]["audio"]})
    after = robot.binder.concepts()
    return {
        "Concepts born or retired": len(changes),
        "Episodes that the named concepts gained or lost": sum(abs(after.get(at, 0) - before[at]) for at in before),
        "A sentence leads to its thing: before": leads,
        "The same, after": robot.leads(),
    }


def teaching(data: Path, validation: bool, seed: int) -> Figures:
    """A real iCub's frames, with no masks. It is tested on frames with another tool in them."""
    random, robot, figures = np.random.default_rng(seed), Perception("room"), {}

    def frames(toy: str, tools: str, count: int) -> list:
        paths = sorted((data / "icub_table" / toy).glob(f"[{tools}]*.jpg"))
        return [read_picture(paths[at]) for at in random.permutation(len(paths))[:count]]

    lessons = {toy: frames(toy, "h" if validation else "hr", 5) for toy in TOYS}
    exam = [(toy, frame) for toy in TOYS for frame in frames(toy, "r" if validation else "s", 8)]
    for first, last in [(0, 1), (1, 5)]:
        for toy in TOYS:
            for frame in lessons[toy][first:last]:
                robot.teach(toy, vision=frame)
        figures[f"Named right after {last}"] = np.mean([robot.perceive(vision=x).class_name == toy for toy, x in exam])
    return figures


def run(case: str, data: Path, out: Path, validation: bool, speech: str, seed: int) -> Figures:
    if case == "teaching":
        return teaching(data, validation, seed)
    if case == "peers":
        lesson = Plan("fit" if validation else "train", speech, "held", 360, seed)
        exams = {
            each: Plan("check" if validation else "test", speech, each, *EXAMS[each]) for each in ("held", "still")
        }
        return peer_figures(data, out, lesson, exams)
    robot = Robot(data, out, validation, speech, "still" if case == "still" else "held", seed)
    return {"held": held, "still": still, "rounding": rounding, "chatter": chatter}[case](robot)


def main() -> None:
    parser = arguments(__doc__, seeds=3)
    parser.add_argument("--only", nargs="*", default=["held", "still", "rounding", "chatter", "teaching", "peers"])
    parser.add_argument("--speech", nargs="*", default=SPEECH)
    given = parser.parse_args()
    seeds = seeds_of(given)
    for case in given.only:
        for speech in given.speech[: 1 if case in ("teaching", "rounding", "chatter") else None]:
            runs = Parallel(given.jobs)(
                delayed(run)(case, given.data, given.out, given.validation, speech, seed) for seed in seeds
            )
            table(
                [f"{case}, {speech}", "Median (range)"], [[key, spread(each[key] for each in runs)] for key in runs[0]]
            )


if __name__ == "__main__":
    main()
