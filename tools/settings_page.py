"""Print docs/settings.md from the settings' definitions."""

import json

from multimodal_perception.settings import facts, flatten, validate
from multimodal_perception.settings.senses import SENSE_KINDS

INTRODUCTION = """\
# Settings

`make docs` writes this page from the definitions in `multimodal_perception/settings/`.

`--config` takes a preset from `config/`, or a YAML file. A file with no `senses` changes the `whiteboard` preset. A
file with `senses` lists all of them, each with its `kind`, unless it `extends` a preset:

```yaml
extends: whiteboard
senses:
  audio: {topic: microphone, threshold: 9}
  joints: null          # removes the sense
episodes:
  gap: 1.5
```

The dotted names below also work as ROS parameters, and on the command line as `--set episodes.gap=1.5`. A setting
marked *fixed* shapes the features or the binder: a saved model opens only with the value that it learned with.
"""

print(INTRODUCTION, end="")
section = None
every_kind = validate({"senses": {kind: {"kind": kind} for kind in SENSE_KINDS}}, "defaults")
for name, value, field in sorted(flatten(every_kind), key=lambda setting: "." in setting[0]):
    group = name.rpartition(".")[0]
    if group != section:
        section = group
        title = f"Senses of kind `{group[7:]}`" if group.startswith("senses.") else group.capitalize() or "General"
        print(f"\n## {title}\n\n| Name | Default | Unit | Meaning |\n|---|---|---|---|")
    fixed = " *Fixed.*" if facts(field)["shapes"] else ""
    print(f"| `{name}` | `{json.dumps(value)}` | {facts(field)['unit']} | {field.description}{fixed} |")
