"""One self-contained HTML page of what a model has learned."""

import shlex
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from threadpoolctl import threadpool_limits

from multimodal_perception.binders import UNKNOWN, Remembered, Teachable
from multimodal_perception.errors import UserError
from multimodal_perception.files import replacing
from multimodal_perception.models import Model
from multimodal_perception.report.cards import IN_FULL, make_cards
from multimodal_perception.report.exam import Exam
from multimodal_perception.report.media import Media, legend
from multimodal_perception.report.memories import Memory, places_of, showable
from multimodal_perception.report.stories import Stories
from multimodal_perception.senses.drawing import COLOURS, colour_of
from multimodal_perception.signals.samples import Array

_MOST_CARDS, _MOST_DOTS, _MOST_LABELS = 1000, 300, 20
_MARK = '<meta name="generator" content="multimodal-perception">'


def write_report(
    model: Model, path: Path, exam: Exam | None = None, file: Path | None = None, concepts: Sequence[int] = ()
) -> None:
    """`file` is the model's, for the commands on the page. With `concepts`, only those are shown."""
    if path.is_file() and path.stat().st_size and _MARK.encode() not in path.read_bytes()[:1000]:
        raise UserError(f"{path} exists and is not a report, so it will not be overwritten")
    counts, remembered = model.catalogue.concepts(), model.binder.remembered()
    ids = list(dict.fromkeys(concepts)) or [each for each, _ in Counter(counts).most_common(_MOST_CARDS)]
    # BLAS threads gain little on so few points, and cost much when the cores are busy.
    with threadpool_limits(1), ThreadPoolExecutor(2) as helpers:
        memories = [each for each in showable(model, remembered) if each.class_id in ids]
        dots = [memories[at] for at in np.linspace(0, len(memories) - 1, min(len(memories), _MOST_DOTS)).astype(int)]
        dots.sort(key=lambda each: (each.class_id, each.number))
        places, media = helpers.submit(places_of, model, dots), Media(model, 128 if len(ids) <= 300 else 80, helpers)
        cards = make_cards(model, ids, memories, exam, media)
        commands = _commands(model, file, remembered, dots)
        episodes = [
            {"id": each.class_id, "number": each.number, "senses": list(each.codes), "command": command}
            | {"views": media.show(each.features)}
            for each, command in zip(dots, commands, strict=True)
        ]
        data = {"cards": cards, "episodes": episodes, "views": media.finished(), "palette": COLOURS}
    data["senses"] = [{"name": name} | legend(sense) for name, sense in model.senses.items()]
    templates = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=templates, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    html = environment.get_template("page.html").render(
        mark=_MARK,
        model=model,
        file=file,
        counts=counts,
        cards=cards,
        in_full=IN_FULL,
        stories=Stories(model),
        colour=lambda class_id: f"rgb{colour_of(class_id)}",
        remembered=len({each.number for each in remembered}),
        unbound=sum(each.class_id == UNKNOWN for each in remembered),
        can_move=isinstance(model.binder, Teachable),
        map=_map(dots, places.result()),
        growth=_growth(model),
        exam=exam,
        data=data,
    )
    with replacing(path) as partial:
        partial.write_text(html, "utf-8")


def _commands(model: Model, file: Path | None, remembered: Sequence[Remembered], dots: Sequence[Memory]) -> list[str]:
    """For each episode, the command that corrects it."""
    target = shlex.quote("./" * str(file).startswith("-") + str(file or "MODEL"))
    if not isinstance(model.binder, Teachable):
        return [f"multimodal-perception name {target} {each.class_id} NAME" for each in dots]
    things = Counter(each.number for each in remembered)
    return [
        f"multimodal-perception teach {target} NAME --episode {each.number}"
        + f" --was {each.class_id}" * (things[each.number] > 1)
        for each in dots
    ]


def _map(dots: Sequence[Memory], places: Array) -> dict[str, Any]:
    ids, places = np.array([each.class_id for each in dots]), (places * (440, 256) + (20, 30)).round(1)
    labelled = (class_id for class_id, _ in Counter(ids.tolist()).most_common(_MOST_LABELS))
    return {
        "dots": [(class_id, *place) for class_id, place in zip(ids.tolist(), places.tolist(), strict=True)],
        "labels": [(class_id, *np.median(places[ids == class_id], axis=0).tolist()) for class_id in labelled],
    }


def _growth(model: Model) -> dict[str, Any]:
    history = [(0, 0), *model.history.points, (model.history.episodes, len(model.catalogue.concepts()))]
    episodes, most = (max(max(column), 1) for column in zip(*history, strict=True))
    path = "".join(f"H{44 + 420 * seen / episodes:.1f}V{262 - 244 * count / most:.1f}" for seen, count in history)
    return {"path": f"M44 262{path}", "episodes": episodes, "most": most}
