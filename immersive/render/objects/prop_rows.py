"""From a State's props to instances: one for each node that has a mesh."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.mesh import Model
from immersive.geometry.vectors import Array
from immersive.render.objects.instances import Group, Instances
from immersive.render.objects.layout import INSTANCE, PROP_GROUP, Flag
from immersive.render.objects.meshes import Meshes
from immersive.scene.props import Prop, body_from_prop
from immersive.scene.skeleton import prop_from_nodes
from immersive.scene.tool_models import is_equipment
from immersive.terrain.compiled import kernel

_ANCHOR_STEP_M = 256.0
_EQUIPMENT_GROUND_M = -0.3  # A tool is as dusty as a shin.
_SEEN, _CASTS, _GLOWING = Flag.SEEN.value, Flag.CASTS.value, Flag.GLOWING.value
_Template = tuple[Model, NDArray[np.int64], NDArray[Any]]


class PropRows:
    """A prop that has changed is listed twice: where it is, and where its shadow was."""

    def __init__(self, model_of: Callable[[str], Model], meshes: Meshes, into: Instances) -> None:
        self._model_of, self._meshes, self._instances = model_of, meshes, into
        self._templates: dict[str, _Template] = {}
        self._props: tuple[Prop, ...] = ()
        self._rows: dict[tuple[int, Prop], bytes] = {}
        self._anchor_m = np.zeros(3)
        self._moving = False

    def prepare(self, name: str) -> _Template:
        """Take in a model's meshes. Doing so early saves a frame from the wait."""
        if name not in self._templates:
            model = self._model_of(name)
            nodes = [index for index, node in enumerate(model.nodes) if node.meshes]
            rows = np.zeros(len(nodes), INSTANCE)
            rows["lod"] = [self._meshes.lod_of(model.nodes[index].meshes) for index in nodes]
            rows["group"] = PROP_GROUP
            poses = prop_from_nodes(model, ())[nodes]
            lowest_m = min(
                (model.nodes[index].meshes[0].positions_m @ pose[2, :3]).min() + pose[2, 3]
                for index, pose in zip(nodes, poses, strict=True)
            )
            # Only what stands on its origin, as a vehicle does and a glove does not, gets dusty.
            rows["ground_m"] = -poses[:, 2, 3] if lowest_m > -0.02 else -1e6
            if is_equipment(name):
                rows["ground_m"] = _EQUIPMENT_GROUND_M
            self._templates[name] = model, np.array(nodes, np.int64), rows
        return self._templates[name]

    def start_afresh(self) -> None:
        """Forget the anchor and the rows' order, which follow from the route."""
        self._anchor_m, self._rows, self._moving = np.full(3, np.inf), {}, True

    def update(self, props: tuple[Prop, ...], origin_body_m: Array) -> None:
        if not props and not self._props and not self._moving:
            return
        strayed = max(map(abs, (origin_body_m - self._anchor_m).tolist())) > _ANCHOR_STEP_M
        if props == self._props and not strayed and not self._moving:
            return
        if strayed:
            self._anchor_m = np.round(origin_body_m / _ANCHOR_STEP_M) * _ANCHOR_STEP_M
            self._rows = {key: self._rows_of(*key) for key in self._rows}
        old, now = self._rows, list(enumerate(props))
        kept = {key: old.pop(key) for key in now if key in old}
        new = {key: self._rows_of(*key) for key in now if key not in kept}
        self._props, self._rows, self._moving = props, kept | new, bool(old)
        gone = b"".join(rows for (_, prop), rows in old.items() if prop.casts)
        rows = np.frombuffer(bytearray().join((*kept.values(), *new.values(), gone)), INSTANCE)
        rows["flags"][len(rows) - len(gone) // INSTANCE.itemsize :] = Flag.GONE.value
        first_new = sum(map(len, kept.values())) // INSTANCE.itemsize
        self._instances.replace(PROP_GROUP, Group(rows, self._anchor_m, first_new))

    def _rows_of(self, index: int, prop: Prop) -> bytes:
        model, nodes, rows = self.prepare(prop.model)
        poses = prop_from_nodes(model, prop.joints, prop.struts)
        flags = _SEEN * prop.seen + _CASTS * prop.casts + _GLOWING * prop.glowing
        _place(body_from_prop(prop), self._anchor_m, poses, nodes, index + 1, flags, rows)
        return rows.tobytes()


@kernel
def _place(
    pose: Array,
    anchor_m: Array,
    poses: Array,
    nodes: NDArray[np.int64],
    label: int,
    flags: int,
    rows: NDArray[Any],
) -> None:
    for n in range(len(nodes)):
        row, own = rows[n], poses[nodes[n]]
        for i in range(3):
            for j in range(4):
                turned = pose[i, 0] * own[0, j] + pose[i, 1] * own[1, j] + pose[i, 2] * own[2, j]
                row["anchor_from_mesh"][i, j] = turned + (pose[i, 3] - anchor_m[i]) * own[3, j]
        row["label"], row["flags"] = label, flags
