"""Targets that are files, and need no World. Each returns what it read."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.fuzz import samples
from benchmarks.fuzz.running import Opener, Target
from benchmarks.fuzz.samples import kept
from devices.haptics.profile import Profile
from displays.wall.files import read_layout
from displays.wall.warps import read_mask, read_warp
from immersive.app.commands.haptics_device import profile_named
from immersive.exercise.people import Comforts
from immersive.geometry.body import Body
from immersive.geometry.mesh_files import merged, read_model
from immersive.planning.heat import HeatMap
from immersive.regolith.soil import Soil
from immersive.remote.trick.mapping import Mapping, read_mapping
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.catalogue import load_catalogues
from immersive.scene.catalogue_spec import CatalogueSpec
from immersive.scene.instruments import camera_named, lidar_named
from immersive.scene.lidar_spec import LidarSpec
from immersive.scene.materials import Material, material_named
from immersive.scene.plan_spec import HeatMapSpec
from immersive.scene.scene import Scene, read_scene, write_scene
from immersive.scene.soil_file import read_soil
from immersive.scene.soils import soil_named
from immersive.scene.traverse import Traverse
from immersive.sensors.real_images import read_image
from immersive.sky.dsk import read_dsk
from immersive.sky.ephemeris import Ephemeris
from immersive.sky.oem import read_oem
from immersive.terrain.dem_spec import DemSpec
from immersive.terrain.rock_spec import RockSpec
from immersive.terrain.small_body.files import read_shape
from immersive.terrain.soil import LastingSoil
from immersive.terrain.stack import DemStack
from tests.support.dems import RADIUS_M, write_polar

MOON = Body("MOON", RADIUS_M)


def finite(*arrays: Any) -> tuple[Any, ...]:
    assert all(np.isfinite(each).all() for each in arrays), "a result is not finite"
    return arrays


def scene(path: Path) -> object:
    write_scene(found := read_scene(path), path.with_name("saved.toml"))
    return found


def camera(path: Path) -> object:
    spec = camera_named(path)
    lens = spec.intrinsics
    finite(spec.dark_e_s, spec.saturation_e, lens.fx, lens.fy, lens.cx, lens.cy)
    return spec


def lidar(path: Path) -> object:
    spec = lidar_named(path)
    finite(*spec.beams(), spec.beam_rad)
    return spec


def material(path: Path) -> object:
    finite((found := material_named(str(path))).normal_albedo())
    return found


def traverse(path: Path) -> object:
    found = Traverse.read(path)
    for suffix in ("json", "geojson", "csv", "kml") if len(found.pins) < 100 else ():
        found.save(again := path.with_name(f"{path.stem}-saved.{suffix}"))
        assert len(Traverse.read(again).pins) == len(found.pins), f"{suffix} loses pins"
    return found


def catalogue(path: Path) -> object:
    rocks, craters = load_catalogues([CatalogueSpec(str(path))], MOON, RockSpec())
    finite(craters["centre_body_m"], craters["diameter_m"], rocks.sites["diameter_m"])
    return rocks.sites, craters


def oem(path: Path) -> object:
    return finite(*(each.at(each.et_s[:2].mean()) for each in read_oem(path)))


def model(path: Path) -> object:
    mesh = merged(read_model(path))
    return finite(mesh.positions_m, mesh.normals, mesh.triangles)


def shape(path: Path) -> object:
    return finite(*read_shape(path, 1000.0, read_dsk, lambda _: None))


def warp(path: Path) -> object:
    found = read_warp(path)
    return finite(found.nodes, found.part_used(), found.picture_side_px((64, 64)))


def soil_file(path: Path) -> object:
    read_soil(path, soil := LastingSoil(RADIUS_M, None))
    return soil.marks


def dem(path: Path) -> object:
    with closing(DemStack([DemSpec(str(path))], None)) as stack:
        return finite(stack.sample(np.array([(0.0, 0.0, -1.0), (0.6, 0.0, -0.8)])).height_m)


@contextmanager
def _dems(folder: Path) -> Iterator[Target]:
    import rasterio.shutil

    (folder / "heights.img").write_bytes(np.arange(256, dtype="<i2").tobytes())
    source = write_polar(folder / "heights.tif", lambda x, y: 0.1 * x, count=16)
    rasterio.shutil.copy(source, folder / "mosaic.vrt", driver="VRT")
    made = {path.name: path.read_bytes() for path in (source, folder / "mosaic.vrt")}
    yield Target(made | {"label.lbl": samples.PDS_LABEL}, dem, names_file=False)


@contextmanager
def _kernels(folder: Path) -> Iterator[Target]:
    def use(path: Path) -> object:
        return Ephemeris(MOON, [path], None).at(8.5e8, (RADIUS_M, 0.0, 0.0))

    (folder / "bodies.tpc").write_bytes((own := kept("kernels/bodies.tpc"))["bodies.tpc"])
    yield Target(own | {"meta.tm": samples.META_KERNEL}, use, names_file=False)


@contextmanager
def _heat_maps(folder: Path) -> Iterator[Target]:
    def use(path: Path) -> object:
        by_hand = {"at": (0.0, 0.0), "width_m": 100.0} if path.suffix == ".png" else {}
        return HeatMap(HeatMapSpec(str(path), **by_hand), MOON)

    source = write_polar(folder / "ice.tif", lambda x, y: 0.1 * x, count=16)
    yield Target({"ice.tif": source.read_bytes(), "ice.png": samples.picture("png")}, use)


def library(path: Path) -> object:
    """An OBJ's materials."""
    text = f"mtllib {path.name}\nusemtl paint\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
    (obj := path.with_suffix(".obj")).write_text(text)
    return finite(*(each.color for each in merged(read_model(obj)).materials))


def _plain(found: dict[str, bytes], use: Callable[[Path], object], kind: Any = None) -> Opener:
    return lambda _: nullcontext(Target(found, use, kind))


def _forms(make: Callable[[str, int], bytes], count: int, *forms: str) -> dict[str, bytes]:
    return {f"sample.{form}": make(form, count) for form in forms}


def targets() -> dict[str, Opener]:
    scenes = kept(
        *(f"tests/*/samples/{n}_v1.toml" for n in ("scene", "bodies", "mounts", "dig", "planning")),
        "content/exercises/*.toml",
    )
    calibrations = {"lens.yaml": samples.OPENCV_YAML, "lens.xml": samples.OPENCV_XML}
    calibrations |= {"lens.json": samples.OPENCV_JSON, "lens.cahvor": samples.CAHVOR}
    routes = kept("tests/planning/samples/traverse_v1.*")
    routes["route.kmz"] = samples.zipped("doc.kml", routes["traverse_v1.kml"])
    lists = {"rocks.csv": samples.catalogue_csv(4), "rocks.json": samples.catalogue_json(4)}
    lists["list.geojson"] = samples.catalogue_geojson(4)
    shapes = _forms(samples.mesh, 32, "obj", "ply", "text.ply", "stl", "tab")
    models = _forms(samples.mesh, 32, "obj", "ply", "text.ply", "glb", "gltf")
    return {
        "scene": _plain(scenes, scene, Scene),
        "camera": _plain(kept("content/cameras/*", "tests/*/samples/camera_*"), camera, CameraSpec),
        "calibration": _plain(calibrations, camera),
        "lidar": _plain(kept("content/lidars/*"), lidar, LidarSpec),
        "material": _plain(kept("content/materials/*"), material, Material),
        "soil": _plain(kept("content/soils/*"), soil_named, Soil),
        "haptic-profile": _plain(kept("config/haptics/*"), profile_named, Profile),
        "trick-mapping": _plain(kept("tests/*/samples/trick_v1.toml"), read_mapping, Mapping),
        "layout": _plain(kept("config/walls/*", "tests/displays/wall/samples/*"), read_layout),
        "warp": _plain(_forms(samples.warp, 4, "data", "pfm", "obj"), warp),
        "mask": _plain(_forms(samples.picture, 16, "png", "jpeg", "bmp", "tiff", "tga"), read_mask),
        "image": _plain(_forms(samples.picture, 16, "png", "tiff", "fits", "npz"), read_image),
        "traverse": _plain(routes, traverse),
        "catalogue": _plain(lists, catalogue),
        "oem": _plain({"orbit.oem": samples.oem(3), "orbit.xml": samples.oem_xml(3)}, oem),
        "model": _plain(models, model),
        "shape": _plain(shapes | {"sample.icq": samples.icq(2)}, shape),
        "soil-file": _plain(kept("tests/scene/samples/*.soil"), soil_file),
        "people": _plain(kept("tests/*/samples/people_v1.json"), lambda p: Comforts(p).of("Ana")),
        "mtl": _plain({"paint.mtl": samples.MTL}, library),
        "heat-map": _heat_maps,
        "dem": _dems,
        "kernel": _kernels,
    }
