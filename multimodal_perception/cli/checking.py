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
    from multimodal_perception.checking import check_recording, compare_clocks
    from multimodal_perception.cli.processes import Graph, require_ros
    from multimodal_perception.cli.terminal import console, show_findings
    from multimodal_perception.graph import BRIDGE, NodeSpec
    from multimodal_perception.recordings import Recording, open_recording
    from multimodal_perception.senses.health import Finding

    settings, damage = options.read_config(config, changes), []
    if recording:
        opened = open_recording(recording, settings)
        findings = check_recording(opened, settings)
        damage = opened.damage if isinstance(opened, Recording) else []
    else:
        require_ros()
        probe = NodeSpec("probe", "probe", {"seconds": seconds})
        with Graph(settings, [probe, *[BRIDGE] * (source == "yarp")], namespace=namespace) as graph:
            findings = [Finding(**line) for line in graph.output()]
        graph.check()
    compare_clocks(findings, settings)
    if as_json:
        print(json.dumps({"streams": [vars(each) for each in findings], "damage": damage}))
    else:
        show_findings(findings)
        for line in damage:
            console.print(f"{recording}: {line}")
    raise Exit(int(bool(damage) or any(each.faults for each in findings)))
