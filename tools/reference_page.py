"""Print docs/reference.md from the definitions of the nodes, topics, services and messages."""

import ast
from pathlib import Path
from typing import get_args

from multimodal_perception.nodes.interface import SERVICES, TOPICS
from multimodal_perception.settings import SenseSettings

ROOT = Path(__file__).parent.parent


def table(title: str, header: str, rows: list[list[str]]) -> None:
    print(f"\n## {title}\n\n| {header} |\n|{'---|' * (header.count('|') + 1)}")
    for row in rows:
        print("|", " | ".join(row), "|")


def short(type_name: str) -> str:
    package, _, name = type_name.split("/")
    return f"[`{name}`](#{name.lower()})" if package == "multimodal_perception" else f"`{package}/{name}`"


def node(name: str) -> list[str]:
    """Read, not imported: the bridge and the teacher need YARP and Gazebo."""
    folder = ROOT / "multimodal_perception/nodes"
    tree = ast.parse(
        next(file for file in (folder / f"{name}.py", folder / name / "__init__.py") if file.exists()).read_text()
    )
    own = (
        each
        for each in ast.walk(tree)
        if isinstance(each, ast.AnnAssign) and ast.unparse(each.target) == "OWN_PARAMETERS"
    )
    literals = (part for each in own for part in ast.walk(each) if isinstance(part, ast.Dict))
    parameters = (item for each in literals for item in ast.literal_eval(each).items())
    shown = "<br>".join(f"`{key}` = `{value!r}`: {text}" for key, (value, text) in parameters)
    return [f"`{name}`", ast.get_docstring(tree), shown]


print("# Reference\n\n`make docs` writes this page from the definitions. See also the [settings](settings.md).")
executables = (ROOT / "CMakeLists.txt").read_text().split("foreach(node ")[1].split(")")[0].split()
table("Nodes", "Executable | Job | Parameters of its own", [node(name) for name in executables])
kinds = [(each.model_fields["kind"].default, each) for each in get_args(SenseSettings)]
table(
    "Senses",
    "Kind | Default input | Input types | Type of `reconstruction/<sense>`",
    [
        [
            f"`{kind}`",
            f"`{each.model_fields['topic'].default}`",
            ", ".join(map(short, each.MESSAGE_TYPES)),
            short(each.OUTPUT_TYPE),
        ]
        for kind, each in kinds
    ],
)
for title, endpoints in [("Topics", TOPICS), ("Services", SERVICES)]:
    table(
        title,
        "Name | Type | Purpose",
        [[f"`{name}`", short(each.type), each.purpose] for name, each in endpoints.items()],
    )
print("\n## Types")
for file in sorted([*ROOT.glob("msg/*"), *ROOT.glob("srv/*")]):
    print(f"\n### {file.stem}\n\n```\n{file.read_text()}```")
