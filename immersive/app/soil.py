"""The Python API's lasting soil."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from immersive.errors import ImmersiveError
from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.vectors import vec3
from immersive.scene.catalogue_spec import Region
from immersive.scene.scene import Scene
from immersive.scene.toml_files import checked

if TYPE_CHECKING:
    from immersive.scene.world import World
    from immersive.terrain.soil import LastingSoil

_LONGEST_WALK_M = 10_000.0


class Soil:
    """What has been done to a Simulator's ground. It shows in later pictures, probes and runs."""

    def __init__(self, world: Callable[[], "World"]) -> None:
        self._world = world
        self._soil: LastingSoil | None = None

    def walk(self, *places: Sequence[float]) -> int:
        """Leave boot prints from each latitude and longitude to the next. Return how many."""
        from immersive.scene.trails import Gait

        regions = (checked({"at": at, "radius_m": 1.0}, Region, "place") for at in places)
        ups, world = [vec3(up_from_lat_lon(*region.at)) for region in regions], self._world()
        if world.surface.detail is None:
            raise ImmersiveError("Bare ground is measured data alone, and takes no boot prints.")
        way_m = sum(map(math.dist, ups, ups[1:])) * world.body.radius_m
        if len(ups) < 2 or way_m > _LONGEST_WALK_M:
            raise ImmersiveError(
                f"A walk needs two places or more, and may be {_LONGEST_WALK_M:,.0f} m long."
            )
        gait, count = Gait(world.surface, ups[0]), 0
        for up in ups[1:]:
            if (marks := gait.to(up)) is not None:
                world.soil.add_marks(marks)
                count += len(marks)
        return count

    def clear(self) -> None:
        """Undo all digging, prints and tracks."""
        self._world().soil.clear()

    def adopt(self, soil: "LastingSoil") -> None:
        """Take the soil of a World that has just opened, and give it what the last one had."""
        from immersive.terrain.soil_pages import all_keys, page_of, take_page

        old, self._soil = self._soil, soil
        if old is not None and old.version:
            soil.clear()
            for key in all_keys(old):
                take_page(soil, key, page_of(old, key))

    def saved(self, scene: Scene, scene_path: Path) -> Scene:
        """Write the soil beside a scene file, and return the scene that names it."""
        if self._soil is None and scene.soil.file is not None:
            self._world()
        if self._soil is None:
            return scene
        from immersive.scene.soil_file import with_soil_file, write_soil

        scene = with_soil_file(scene, self._soil, scene_path)
        if scene.soil.file is not None:
            write_soil(self._soil, Path(scene.soil.file))
        return scene
