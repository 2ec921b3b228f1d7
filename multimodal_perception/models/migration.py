"""Opens the model files of earlier releases."""

import numpy as np

from multimodal_perception.binders import UNKNOWN
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.models.model import Model
from multimodal_perception.states import State, as_text, nested, numbered, under


def restore_format_1(model: Model, state: State, names: list[tuple[int, str]]) -> None:
    """Ids, names and remembered episodes stay. What was fitted to the episodes is fitted again."""
    binder, catalogue, fresh = model.binder, model.catalogue, model.state()
    if isinstance(binder, ConceptBinder):
        binder.adopt(_episodes(under("binder", state)), state["binder/identities/next"].item())
        state = state | nested("binder", binder.state())
    for key in [key for key in state if key.startswith("codecs/") and key.endswith("/codes")]:
        state[key.replace("/codes", "/labels")] = np.full(len(state[key]), UNKNOWN)
    model.restore(fresh | state)

    catalogue.names = dict(names)
    for gone, heir in [*state.get("binder/identities/merges", ()), *state.get("joined", ())]:
        gone, heir = catalogue.current(int(gone)), catalogue.current(int(heir))
        if gone != heir and heir in binder.concepts():
            catalogue.retire(gone, heir)
    catalogue.names = {class_id: name for class_id, name in catalogue.names.items() if class_id in binder.concepts()}
    examples = [(under("codes", part), as_text(part["name"])) for part in numbered(under("named", state)).values()]
    if not isinstance(binder, ConceptBinder):
        catalogue.examples += examples[::-1]  # The latest had the last word.
        return
    for codes, name in examples[::-1]:
        if (class_id := catalogue.current(binder.perceive(codes).class_id)) == UNKNOWN:
            class_id = binder.teach(codes, catalogue.named(name))[0]
        catalogue.names.setdefault(class_id, name)
    for class_id in binder.concepts():
        if class_id in catalogue.names or class_id in catalogue.heirs:
            binder.vouch(class_id)
            binder.vouch(catalogue.current(class_id))


def _episodes(state: State) -> list[tuple[int, State]]:
    """Those that were still waiting to be sorted are unbound."""
    episodes: list[tuple[int, State]] = [(label, {}) for label in state["memory/labels"].tolist()]
    for name, rows in under("memory/rows/features", state).items():
        for place, row in zip(np.flatnonzero(state[f"memory/present/features/{name}"]), rows, strict=True):
            episodes[place][1][name] = row.copy()
    return episodes + [(UNKNOWN, under("features", part)) for part in numbered(under("waiting", state)).values()]
