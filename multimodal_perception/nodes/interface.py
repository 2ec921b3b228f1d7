"""The topics and services that we offer, each with its type and purpose. docs/reference.md is made from this."""

from typing import NamedTuple

from multimodal_perception.signals.detections import DETECTIONS
from multimodal_perception.signals.encoding import IMAGE
from multimodal_perception.signals.percept import PERCEPT


class Endpoint(NamedTuple):
    type: str
    purpose: str


_MSG, _SRV, _TRIGGER = "multimodal_perception/msg", "multimodal_perception/srv", "std_srvs/srv/Trigger"
FEATURES, PROGRESS, MERGE = f"{_MSG}/Features", f"{_MSG}/Progress", f"{_MSG}/Merge"

TOPICS = {
    "percept": Endpoint(
        PERCEPT, "One for each thing in an episode. A transient-local subscriber also gets the last 500."
    ),
    "in_view": Endpoint(PERCEPT, "One for each thing that is seen now, while someone subscribes. `episode` is 0."),
    "detections": Endpoint(DETECTIONS, "The known things of `in_view`, in pixels. It needs `vision_msgs`."),
    "merges": Endpoint(MERGE, "When a concept's id is retired."),
    "panel": Endpoint(IMAGE, "A picture of the latest episode, drawn only while someone subscribes."),
    "/diagnostics": Endpoint("diagnostic_msgs/msg/DiagnosticArray", "Each node's health, every second of wall time."),
    "features": Endpoint(FEATURES, "From the sense nodes to the binding node."),
    "progress": Endpoint(PROGRESS, "Between our nodes."),
}
SERVICES = {
    "save_model": Endpoint(f"{_SRV}/ModelFile", "By a plain name, inside the model folder."),
    "load_model": Endpoint(f"{_SRV}/ModelFile", "The same. The model before is kept."),
    "reset_model": Endpoint(_TRIGGER, "Start afresh. The model before is kept."),
    "freeze": Endpoint("std_srvs/srv/SetBool", "Stop or resume learning, until the node ends."),
    "list_concepts": Endpoint(f"{_SRV}/ListConcepts", "Their ids, names and counts."),
    "name_concept": Endpoint(f"{_SRV}/NameConcept", "Name a whole concept. If another has that name, the two merge."),
    "name_episode": Endpoint(
        f"{_SRV}/NameEpisode", "Say what the latest episode is. Nothing else that has a name changes it."
    ),
    "merge_concepts": Endpoint(f"{_SRV}/MergeConcepts", "Make one concept part of another."),
    "forget_concept": Endpoint(f"{_SRV}/ForgetConcept", "Remove a concept."),
    "imagine": Endpoint(f"{_SRV}/Imagine", "Publish a concept on `reconstruction/<sense>`."),
    "locate": Endpoint(f"{_SRV}/Locate", "The box of a concept in the latest look."),
    "start_episode": Endpoint(_TRIGGER, "All that happens from now is one episode."),
    "stop_episode": Endpoint(_TRIGGER, "End that episode."),
}
