"""Opens the model files of earlier releases."""

import numpy as np

from multimodal_perception.binders import UNKNOWN, Observation
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.models.model import Model
from multimodal_perception.states import State, as_text, nested, numbered, under, unstacked


def restore_format_1(model: Model, state: State, names: list[tuple[int, str]]) -> None:
    """Ids, names and remembered episodes stay. What was fitted to the episodes is fitted again."""
    binder, catalogue = model.binder, model.catalogue
    merges = [*state.get("binder/identities/merges", ()), *state.get("joined", ())]
    examples = [(under("codes", part), as_text(part["name"])) for part in numbered(under("named", state)).values()]
    if isinstance(binder, ConceptBinder):
        binder.adopt(_episodes(under("binder", state)), state["binder/identities/next"].item())
        state = {key: value for key, value in state.items() if not key.startswith("binder/")}
        state |= nested("binder", binder.state())
    state = state | nested("binder", _identities(model.config.binder, under("binder", state)))
    defaults = {key: value for key, value in model.state().items() if not key.startswith(("binder/", "codecs/"))}
    for name in (name for name in model.codecs if f"codecs/{name}/codes" in state):
        defaults[f"codecs/{name}/labels"] = np.full(len(state[f"codecs/{name}/codes"]), UNKNOWN)
    model.restore(defaults | state)

    for pair in merges:
        gone, heir = (catalogue.current(int(each)) for each in pair)
        if gone != heir and heir in binder.concepts():
            catalogue.retire(gone, heir)
    # A concept had its own name; or else that of its latest named episode; or else that of one it had absorbed.
    classes = [_class_of(model, codes) for codes, _ in examples]
    given = {class_id: name for class_id, (_, name) in zip(classes, examples, strict=True)} | dict(names)
    for class_id in catalogue.concepts():
        if found := [given[each] for each in (class_id, *catalogue.absorbed(class_id)) if each in given]:
            catalogue.names[class_id] = found[0]

    unplaced = [example for class_id, example in zip(classes, examples, strict=True) if class_id == UNKNOWN]
    merged = {gone: heir for gone, heir in catalogue.heirs.items() if gone in binder.concepts()}
    for class_id in sorted({*catalogue.names, *merged, *merged.values()}):
        binder.vouch(class_id)
    if isinstance(binder, ConceptBinder):
        for codes, name in unplaced:
            class_id, changes = binder.teach(codes, catalogue.named(name))
            model.teacher.note(changes)
            catalogue.rename(class_id, name)
    else:
        current = [each for each in examples if catalogue.named(each[1]) != UNKNOWN]
        catalogue.examples = [*current[::-1], *unplaced[::-1]]  # The latest had the last word.


def _identities(binder: str, state: State) -> State:
    """A class was a gated unit's number, or a neuron's. The neurons are grouped as soon as the model learns."""
    if binder == "gated":
        return {"ids": np.arange(len(state["counts"])), "memory/numbers": 1 + np.arange(len(state["memory/labels"]))}
    if binder == "gwr":
        ids = state["network/ids"]
        classes = {"of": np.column_stack([ids, ids]), "vouched": ids[:0], "next_id": state["network/next_id"]}
        return {"seen": np.array(0), "latest/keys": np.empty((0, 2), np.int64)} | nested("classes", classes)
    return {}


def _episodes(state: State) -> list[tuple[int, Observation]]:
    """Those that were still waiting to be sorted are unbound."""
    labels = state["memory/labels"].tolist()
    tables = {
        key.replace("/features/", "/", 1): rows
        for key, rows in under("memory", state).items()
        if key.split("/")[1:2] == ["features"]
    }
    episodes = list(zip(labels, unstacked(tables, len(labels)), strict=True))
    return episodes + [(UNKNOWN, under("features", part)) for part in numbered(under("waiting", state)).values()]


def _class_of(model: Model, codes: Observation) -> int:
    """The concept that remembers a named episode, or else the one that it is taken for."""
    if isinstance(model.binder, ConceptBinder):
        for class_id, episode, _ in model.binder.remembered():
            if class_id != UNKNOWN and all(np.array_equal(episode.get(name, ()), codes[name]) for name in codes):
                return class_id
    return model.catalogue.classify(codes)
