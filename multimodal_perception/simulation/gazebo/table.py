"""A table with eight textured solids on it, in root_link, in metres."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.gazebo.world import as_text

TOP = 0.05  # The height of the table.


class Solid(NamedTuple):
    shape: str
    size: tuple[float, float, float]
    colours: tuple[tuple[int, int, int], tuple[int, int, int]]
    repeats: tuple[int, int]  # Of its pattern, across and down: stripes if one is 0, and otherwise checks.

    def outline(self) -> Array:
        """Points on its surface, around its centre, as (points, 3)."""
        turns, heights = np.meshgrid(np.linspace(0, 2 * np.pi, 24), np.linspace(-1, 1, 9))
        rim = np.stack([np.cos(turns), np.sin(turns)], axis=-1)
        girth = {"ellipsoid": np.sqrt(1 - heights**2), "cone": (1 - heights) / 2}.get(self.shape, 1 + 0 * heights)
        rim = np.sign(rim) if self.shape == "box" else rim * girth[..., None]
        return np.dstack([rim, heights]).reshape(-1, 3) * self.size / 2


SOLIDS = {
    "ball": Solid("ellipsoid", (0.11, 0.11, 0.11), ((210, 40, 40), (240, 235, 225)), (8, 0)),
    "carton": Solid("box", (0.07, 0.08, 0.14), ((40, 80, 200), (235, 235, 235)), (0, 5)),
    "tin": Solid("cylinder", (0.09, 0.09, 0.11), ((40, 150, 60), (20, 70, 30)), (12, 4)),
    "cone": Solid("cone", (0.11, 0.11, 0.14), ((240, 130, 20), (250, 245, 235)), (0, 5)),
    "die": Solid("box", (0.09, 0.09, 0.09), ((240, 240, 240), (25, 25, 25)), (4, 4)),
    "melon": Solid("ellipsoid", (0.14, 0.09, 0.09), ((235, 210, 40), (190, 160, 30)), (14, 0)),
    "drum": Solid("cylinder", (0.12, 0.12, 0.07), ((130, 50, 170), (230, 170, 220)), (16, 0)),
    "book": Solid("box", (0.13, 0.10, 0.05), ((30, 170, 180), (200, 60, 50)), (2, 2)),
}

_GEOMETRY = {
    "box": "<box><size>{0} {1} {2}</size></box>",
    "ellipsoid": "<ellipsoid><radii>{3} {4} {5}</radii></ellipsoid>",
    "cylinder": "<cylinder><radius>{3}</radius><length>{2}</length></cylinder>",
    "cone": "<cone><radius>{3}</radius><length>{2}</length></cone>",
}
_LIGHT = """
<plugin filename="gz-sim-user-commands-system" name="gz::sim::systems::UserCommands"/>
<scene><ambient>0.5 0.5 0.5</ambient><background>0.55 0.56 0.58</background><shadows>true</shadows></scene>
<light name="lamp" type="spot">
  <pose>0.3 0.7 1.3 0 0 0</pose><direction>-0.8 -0.7 -1.25</direction><cast_shadows>true</cast_shadows>
  <diffuse>0.9 0.9 0.85 1</diffuse><attenuation><range>6</range><linear>0</linear></attenuation>
  <spot><inner_angle>1.4</inner_angle><outer_angle>1.8</outer_angle><falloff>1</falloff></spot>
</light>"""
_MODEL = """
<model name="{name}"><static>true</static><pose>{place} 0 0 0</pose><link name="body"><visual name="body">
  <geometry>{geometry}</geometry>
  <material><diffuse>1 1 1 1</diffuse><pbr><metal>
    <albedo_map>{texture}</albedo_map><metalness>0</metalness><roughness>0.8</roughness>
  </metal></pbr></material>
</visual></link></model>"""


def scenery(folder: Path) -> str:
    """As SDF. The textures are written into the folder. The solids wait behind the robot."""

    def model(name: str, shape: str, size: tuple[float, ...], place: tuple[float, ...], pixels: Array) -> str:
        cv2.imwrite(str(texture := folder / f"{name}.png"), pixels[..., ::-1].clip(0, 255).astype(np.uint8))
        geometry = _GEOMETRY[shape].format(*size, *np.divide(size, 2))
        return _MODEL.format(name=name, place=as_text(place), geometry=geometry, texture=texture)

    grain = cv2.resize(np.random.default_rng(0).normal(1, 0.08, (200, 12)), (512, 512), interpolation=cv2.INTER_CUBIC)
    models = [model("table", "box", (1.2, 2.0, 0.02), (-0.7, 0, TOP - 0.01), grain[..., None] * (170, 135, 100))]
    for name, solid in SOLIDS.items():
        down, across = np.mgrid[:128, :128]
        pattern = (across * solid.repeats[0] // 128 + down * solid.repeats[1] // 128) % 2
        models.append(model(name, solid.shape, solid.size, (1, 0, TOP), np.array(solid.colours)[pattern]))
    return _LIGHT + "".join(models)
