"""Models by name: those that we ship, and the user's files."""

import functools
from pathlib import Path

from immersive.errors import ImmersiveError
from immersive.files import shipped, user_path
from immersive.geometry.mesh import Model
from immersive.geometry.mesh_files import Up, read_model


def shipped_models() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (shipped("content") / "vehicles").glob("*.glb")))


def model_named(name_or_path: str, up: Up | None = None) -> Model:
    """Return a shipped model, or read a file. Callers share the result, and must not change it.

    `up` is a file's vertical axis, as for `read_model`. A file that has changed is read again.
    """
    if name_or_path in shipped_models():
        return _read(shipped("content") / "vehicles" / f"{name_or_path}.glb", None, ())
    try:
        path = user_path(name_or_path).resolve()
        status = path.stat()
    except (OSError, RuntimeError, ValueError) as error:
        raise ImmersiveError(
            f"There is no model {name_or_path!r}. Name a glTF, OBJ or PLY file, "
            f"or one of: {', '.join(shipped_models())}."
        ) from error
    return _read(path, up, (status.st_mtime_ns, status.st_size))


@functools.lru_cache(maxsize=64)
def _read(path: Path, up: Up | None, _version: tuple[int, ...]) -> Model:
    return read_model(path, up)
