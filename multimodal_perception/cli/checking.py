"""The command that looks at the inputs before anything is learned from them."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from multimodal_perception.cli import options


def check(
    recording: Annotated[Path | None, Argument(help="Without one, listen to the live topics.")] = None,
    config: options.ConfigName = None,
    changes: options.Changes = None,
    source: Annotated[Literal["ros", "yarp"], Option(help="`yarp` starts the bridge as well.")] = "ros",
    namespace: options.Namespace = "",
    seconds: Annotated[float, Option(min=1, max=3600, help="How long to listen.")] = 8.0,
    as_json: Annotated[bool, Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Say what each stream holds, what is wrong, and the fix. The status is 1 if anything is."""
    from multimodal_perception.checking import check_recording
    from multimodal_perception.cli.processes import Graph, require_ros
    from multimodal_perception.cli.terminal import console, show_findings, show_topics
    from multimodal_perception.graph import BRIDGE, NodeSpec
    from multimodal_perception.recordings import Recording, open_recording
    from multimodal_perception.recordings.topics import nothing_to_read
    from multimodal_perception.senses.health import Finding

    settings, opened, damage, left_out = options.read_config(config, changes), None, [], None
    findings: list[Finding] = []
    topics: dict[str, str] = {}
    if recording:
        opened = open_recording(recording, settings)
        findings = check_recording(opened, settings)
        if isinstance(opened, Recording):
            topics, damage = opened.types, opened.damage
        else:
            left_out = opened.left_out(settings)
    else:
        require_ros()
        probe = NodeSpec("probe", "probe", {"seconds": seconds})
        with Graph(settings, [probe, *[BRIDGE] * (source == "yarp")], namespace=namespace) as graph:
            for report in graph.output():
                findings, topics = [Finding(**each) for each in report["streams"]], report["topics"]
        graph.check()
    if as_json:
        streams = [vars(each) for each in findings]
        print(json.dumps({"streams": streams, "topics": topics, "damage": damage, "left_out": left_out}))
    else:
        show_topics(topics)
        show_findings(findings)
        for line in filter(None, [*damage, left_out]):
            console.print(f"{recording}: {line}")
    usable = {kind for sense in settings.senses.values() for kind in sense.MESSAGE_TYPES}
    if isinstance(opened, Recording) and usable.isdisjoint(topics.values()):
        raise nothing_to_read(opened, settings)
    raise Exit(int(bool(damage) or any(each.faults for each in findings)))
