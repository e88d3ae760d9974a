"""What another machine needs to open a Scene: the Scene as bytes, and the user's files.

The master sends `packed(scene)` and offers `files_of(scene)`. A node opens
`moved(unpacked(data), where)`.
"""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.files import atomic_write, cache_dir, read_text, user_path
from immersive.geometry.body import Body
from immersive.geometry.mesh_files import model_files
from immersive.scene.catalogue import catalogue_file, kind_by_name
from immersive.scene.catalogue_spec import MAX_BYTES, CatalogueSpec
from immersive.scene.dig_spec import DigSpec
from immersive.scene.fixtures import ModelSpec
from immersive.scene.known_bodies import body_name
from immersive.scene.plan_spec import Overlay
from immersive.scene.scene import VERSION, Scene, with_paths
from immersive.scene.soil_spec import SoilSpec
from immersive.sky.dsk import read_dsk
from immersive.sky.kernel_files import read_kernel
from immersive.terrain.dem_parts import raster_files, relinked
from immersive.terrain.dem_spec import DemSpec
from immersive.terrain.generated import generated_dems
from immersive.terrain.small_body.model import ShapeModel
from immersive.terrain.stack import DemStack

MAX_PACKED_BYTES = 4 << 20


class _Parcel(msgspec.Struct):
    version: int
    scene: msgspec.Raw


def files_of(scene: Scene) -> list[tuple[Path, ...]]:
    """Return every file of the user's that opening the scene reads.

    The files of a group must keep their places relative to each other. The first is the one that
    the packed scene names.
    """
    scene = _portable(scene)
    rasters = [dem.path for dem in scene.dem_specs()] + [each.path for each in scene.ground.maps]
    models = [model.name for model in scene.models if Path(model.name).suffix]
    models += [name for kind in scene.rocks.kinds for name in kind.meshes]
    models += [each.model for each in scene.orbiters if each.model and Path(each.model).suffix]
    shapes = scene.shape, *(each.shape for each in scene.orbiters)
    single = [*scene.kernels, *(each.path for each in scene.catalogues if each.path)]
    single += [each.path for each in shapes if each and each.path]
    single += [scene.traverse] if isinstance(scene.traverse, str) else []
    single += [each.oem for each in scene.orbiters if each.oem]
    single += [each.camera for each in scene.cameras if Path(each.camera).suffix]
    single += [scene.surface] if scene.surface.lower().endswith(".toml") else []
    for name in single:
        if not Path(name).is_file():
            raise ImmersiveError(f"{name} does not exist, or is not a file. Check the name.")
    return [
        *(raster_files(Path(name)) for name in dict.fromkeys(rasters)),
        *(model_files(Path(name)) for name in dict.fromkeys(models)),
        *((Path(name),) for name in dict.fromkeys(single)),
    ]


def packed(scene: Scene) -> bytes:
    """Return the scene as it travels: it names no server and no meta-kernel, only files."""
    try:
        body = msgspec.msgpack.encode(_portable(scene))
    except UnicodeEncodeError as error:
        raise ImmersiveError(
            f"{error.object!a} cannot be sent to other machines, as it is not Unicode. Rename it."
        ) from error
    return _within_limit(msgspec.msgpack.encode(_Parcel(VERSION, msgspec.Raw(body))))


def unpacked(data: bytes) -> Scene:
    """Return a packed scene, held to the rules of a scene file. Its paths are the sender's."""
    remedy = "Run the same release of Immersive on every machine."
    try:
        parcel = msgspec.msgpack.decode(_within_limit(data), type=_Parcel)
        if parcel.version != VERSION:
            raise ImmersiveError(
                f"The master's scene is of version {parcel.version}, not {VERSION}. {remedy}"
            )
        scene = msgspec.msgpack.decode(parcel.scene, type=Scene)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise ImmersiveError(f"The master's scene cannot be read: {error}. {remedy}") from error
    if any(each.url is not None for each in scene.catalogues):
        raise ImmersiveError(f"The master's scene names a server instead of its answer. {remedy}")
    return scene


def moved(scene: Scene, where: Callable[[str], str]) -> Scene:
    """Return an unpacked scene with this machine's paths. `where` gives each for the master's."""

    def here(name: str) -> str:
        try:
            return where(name)
        except KeyError:
            raise ImmersiveError(
                f"The scene names {name}, which the master did not send. Start the master again."
            ) from None

    def raster(name: str) -> str:
        return str(relinked(Path(name), here))

    scene = _with_paths_and_keys(scene, here)
    maps = tuple(replace(each, path=raster(each.path)) for each in scene.ground.maps)
    dems = tuple(replace(dem, path=raster(dem.path)) for dem in scene.dem_specs())
    return replace(scene, dems=dems, ground=replace(scene.ground, maps=maps))


def _within_limit(data: bytes) -> bytes:
    if len(data) > MAX_PACKED_BYTES:
        raise ImmersiveError(
            f"The scene is over the limit of {MAX_PACKED_BYTES >> 20} MiB without its files. "
            "List fewer things in it."
        )
    return data


def _portable(scene: Scene) -> Scene:
    """Return the same scene without what depends on this machine's folders or connections."""
    scene = replace(scene, dig=DigSpec(), soil=SoilSpec())  # Only the master changes the ground.
    scene = replace(scene, heat_maps=(), overlay=Overlay())  # And only the master makes maps.
    scene = _with_paths_and_keys(scene, lambda name: str(user_path(name).absolute()))
    if any(each.url is not None for each in scene.catalogues):
        body = _body_of(scene)
        scene = replace(scene, catalogues=tuple(_as_file(each, body) for each in scene.catalogues))
    # A linked model's textures lie beside the file that the link leads to.
    models = [
        _renamed(model, str(Path(model.name).resolve())) if Path(model.name).suffix else model
        for model in scene.models
    ]
    return replace(scene, models=tuple(models), kernels=tuple(_plain_kernels(scene)))


def _with_paths_and_keys(scene: Scene, change: Callable[[str], str]) -> Scene:
    changed = with_paths(scene, change)
    pairs = zip(scene.models, changed.models, strict=True)
    return replace(changed, models=tuple(_renamed(old, new.name) for old, new in pairs))


def _renamed(model: ModelSpec, name: str) -> ModelSpec:
    # The props in a State name their models by the master's keys.
    return model if name == model.name else replace(model, name=name, known_as=model.key)


def _plain_kernels(scene: Scene) -> Iterator[str]:
    """Yield the kernels in loading order, with each meta-kernel replaced by what it holds."""
    for kernel in (each for name in scene.kernels for each in read_kernel(Path(name))):
        if kernel.is_meta:
            yield _cached("\n".join(("\\begindata", *(kernel.lines or ()), "")), kernel.path.name)
        else:
            yield str(kernel.path.absolute())


def _as_file(spec: CatalogueSpec, body: Body) -> CatalogueSpec:
    if spec.url is None:
        return spec
    answer = read_text(catalogue_file(spec, body), MAX_BYTES)
    return replace(spec, url=None, path=_cached(answer, f"{kind_by_name(spec) or 'answer'}.txt"))


def _body_of(scene: Scene) -> Body:
    if scene.shape is not None:
        diameter_m = ShapeModel(scene.shape, scene.seed, read_dsk).report.diameter_m
        return Body(body_name(scene.shape), diameter_m / 2)
    generated = generated_dems(None, scene.generated) if scene.generated else []
    stack = DemStack(scene.dem_specs() + [DemSpec(str(path)) for path in generated])
    stack.close()
    return stack.body


def _cached(text: str, name: str) -> str:
    """Return a file of this name and text, which will not change while nodes fetch it."""
    data = text.encode()
    path = cache_dir().absolute() / "luggage" / hashlib.sha256(data).hexdigest()[:24] / name
    if not path.is_file():
        with atomic_write(path) as partial:
            partial.write_bytes(data)
    return str(path)
