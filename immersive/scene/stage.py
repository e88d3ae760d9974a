"""A scene's models and lamps at any moment of play. What stands still is made once."""

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from immersive.geometry.body import local_from_az_el, up_from_lat_lon
from immersive.geometry.mesh import Model
from immersive.geometry.triples import Pose, crossed, dot, mixed, moved, normalised
from immersive.geometry.vectors import Vec3, vec3
from immersive.scene.crew import suit_of
from immersive.scene.fixtures import FLOOD_BEAM, HEADLAMP_BEAM, HELMET_BEAM, LampSpec, ModelSpec
from immersive.scene.footprint import footprint_of
from immersive.scene.lamps import Beam, Lamp
from immersive.scene.orbits import Orbits
from immersive.scene.props import Prop, body_from_prop
from immersive.scene.scene import Scene
from immersive.scene.skeleton import prop_from_nodes
from immersive.scene.stance import body_from_stances, wheels_of
from immersive.scene.state import Rig, State
from immersive.scene.trails import ruts_of
from immersive.terrain.small_body.surface import ShapeSurface
from immersive.terrain.soil_marks import MARK, Marks
from immersive.terrain.surface import Surface

Cast = tuple[tuple[Prop, ...], tuple[Lamp, ...]]
Moved = tuple[tuple[int, Prop], ...]
_Posed = tuple[Prop, list[Lamp]]
# A helmet's lamps are this far from between the eyes, and dipped.
_ASIDE_M, _ABOVE_M, _AHEAD_M = 0.16, 0.08, 0.1
_SUIT_BEHIND_M = 0.25
# The rover that comes to a scene that has none. It only ever stands where it is moved to.
_SPARE = ModelSpec("rover", (0.0, 0.0), lamps=True)
_DIP_COS, _DIP_SIN = math.cos(math.radians(11.0)), math.sin(math.radians(11.0))


class Stage:
    def __init__(
        self, scene: Scene, surface: Surface, model_of: Callable[[str], Model], orbits: Orbits
    ) -> None:
        self._orbits, self._marks = orbits, not isinstance(surface, ShapeSurface)
        self._helmet_beam, self._surface, self._model_of = scene.helmet_beam, surface, model_of
        self._specs, self._moved = (*scene.models, _SPARE), list[ModelSpec]()
        self._models = [_Placed(spec, surface, model_of(spec.key)) for spec in scene.models]
        self._posts = [(spec.on, _post(spec, surface)) for spec in scene.lamps]
        self.ruts = [
            rut
            for spec in (scene.models if self._marks else ())
            for rut in ruts_of(spec, model_of(spec.key), surface)
            if (scene.soil.prints if rut.is_of_boots else scene.soil.tracks)
        ]
        self._drives = any(spec.drives for spec in scene.models)
        self._last: tuple[object, Cast] = None, ((), ())
        self._cast(0.0, None)

    @property
    def has_lamps(self) -> bool:
        return bool(self._posts) or any(model.lamp_count for model in self._models)

    def spec_of(self, index: int) -> ModelSpec:
        return self._specs[index]

    def prop_of(self, index: int, play_s: float) -> Prop:
        """Return a model where the scene has it."""
        return self._models[index].at(play_s, None)[0]

    def dressed(self, state: State, head_body: Pose, hands: tuple[Prop, ...] = ()) -> State:
        """Return the state with its props and lamps. Those that move with the viewer come last."""
        props, lamps = self._cast(state.play_s, state.vehicle_lamps, state.moved)
        props += self._orbits.props(state.clock.et_s)
        if state.dig is not None:
            props, lamps = props + state.dig.props, lamps + state.dig.lamps
        for person in (each for each in state.crew if each.stance != "unseen"):
            suit, brow = suit_of(person)
            if state.duty is not None and state.duty.follows == person.name:
                suit, brow = replace(suit, seen=False, casts=False), person.head
            props += (suit,)
            lamps += self._helmet_lamps(brow) if person.lamps else ()
        if state.helmet_lamps:
            lamps += self._helmet_lamps(head_body)
        if state.shows_suit and not state.rig.flying:
            props += (own_suit(head_body, state.rig),)
        return replace(state, props=props + hands, lamps=lamps)

    def trails(self, from_s: float, to_s: float) -> Marks | None:
        """Return the marks that models leave in a stretch of play."""
        # Joined as bytes: numpy would copy records field by field.
        own = (rut for rut in self.ruts if rut.spec not in self._moved)
        laid = bytearray().join(rut.between(from_s, to_s) for rut in own)
        return np.frombuffer(laid, MARK) if laid else None

    def _cast(self, play_s: float, lit: bool | None, moved: Moved = ()) -> Cast:
        """`lit` switches every lamp on or off. None leaves each as the scene has it."""
        key = play_s if self._drives else 0.0, lit, moved
        if key != self._last[0]:
            props, elsewhere, spare = [], dict(moved), len(self._specs) - 1
            self._moved = [self._specs[index] for index in elsewhere]
            if spare not in elsewhere:
                del self._models[spare:]
            elif len(self._models) == spare:
                self._models.append(_Placed(_SPARE, self._surface, self._model_of(_SPARE.key)))
            lamps = [lamp for on, lamp in self._posts if (on if lit is None else lit)]
            for index, model in enumerate(self._models):
                there = elsewhere.get(index)
                prop, own = model.at(play_s, lit) if there is None else model.moved(there, lit)
                props.append(prop)
                lamps += own
            self._last = key, (tuple(props), tuple(lamps))
        return self._last[1]

    def _helmet_lamps(self, head_body: Pose) -> tuple[Lamp, Lamp]:
        eye_m, forward, up = head_body
        right, beam = crossed(forward, up), self._helmet_beam
        brow_m = moved(moved(eye_m, up, _ABOVE_M), forward, _AHEAD_M)
        aim, over = mixed(forward, _DIP_COS, up, -_DIP_SIN), mixed(forward, _DIP_SIN, up, _DIP_COS)
        return (
            Lamp(moved(brow_m, right, -_ASIDE_M), aim, over, beam),
            Lamp(moved(brow_m, right, _ASIDE_M), aim, over, beam),
        )

    def any_lit(self, lit: bool | None) -> bool:
        return bool(self._last[1][1]) if lit is None else lit and self.has_lamps

    def blocks(self, point_body_m: Vec3) -> bool:
        """Return whether a model leaves no room to stand at a point of the ground."""
        pairs = zip(self._models, self._last[1][0], strict=False)
        return any(m.footprint and m.footprint.blocks(prop, point_body_m) for m, prop in pairs)

    def slide(self, from_body_m: Vec3, to_body_m: Vec3) -> Vec3:
        """Return where a step ends among the models, as `dressed` last left them."""
        for model, prop in zip(self._models, self._last[1][0], strict=False):
            if model.footprint is not None:
                to_body_m = model.footprint.slide(prop, from_body_m, to_body_m)
        return to_body_m


class _Placed:
    """One model. Its whole circle is worked out at the start, so a frame only interpolates."""

    def __init__(self, spec: ModelSpec, surface: Surface, model: Model) -> None:
        self._spec, self._key = spec, spec.key
        self.footprint = footprint_of(model, spec.scale) if spec.solid else None
        hubs = wheels_of(model)
        self._wheels = [
            (name, float(hub[0]) * spec.scale, float(hub[2]) * spec.scale)
            for name, hub in hubs.items()
        ]
        self._beam: Beam = spec.beam or (
            HELMET_BEAM if spec.name == "suit" else HEADLAMP_BEAM if hubs else FLOOD_BEAM
        )
        is_lamp = [node.name.lower().startswith("lamp_") for node in model.nodes]
        frames = np.concatenate((np.eye(4)[None], prop_from_nodes(model, ())[is_lamp]))
        frames[:, :3, 3] *= spec.scale
        self._lamp_frames = frames[1:]
        self.lamp_count = len(frames) - 1
        poses = body_from_stances(surface, spec, model)[:, None] @ frames
        # A row holds the origin, forward and up of the model, then those of each lamp.
        self._rows = poses[..., (3, 1, 2)].swapaxes(-1, -2).reshape(len(poses), -1)
        self._span: tuple[int, list[tuple[float, float]]] = -1, []
        self._parked = [self._posed(self._rows[0].tolist(), (), lit) for lit in (False, True)]

    def at(self, play_s: float, lit: bool | None) -> _Posed:
        drive, lit = self._spec.drives, self._spec.lamps if lit is None else lit
        if drive is None:
            return self._parked[lit]
        count, driven_m = len(self._rows), drive.speed_m_s * play_s
        whole, part = divmod(driven_m / (math.tau * drive.radius_m) * count, 1.0)
        index = int(whole) % count
        if index != self._span[0]:
            ends = self._rows[index].tolist(), self._rows[(index + 1) % count].tolist()
            self._span = index, [(a, b - a) for a, b in zip(*ends, strict=True)]
        # Outer wheels go farther. A wheel that rolls forward turns backward about x.
        bend = (1.0 if drive.turns == "left" else -1.0) / drive.radius_m
        joints = [
            (name, -driven_m * (1.0 + bend * x_m) / radius_m % math.tau)
            for name, x_m, radius_m in self._wheels
        ]
        return self._posed([a + part * rise for a, rise in self._span[1]], tuple(joints), lit)

    def moved(self, prop: Prop, lit: bool | None) -> _Posed:
        lit = self._spec.lamps if lit is None else lit
        poses = body_from_prop(replace(prop, scale=1.0))[:3] @ self._lamp_frames if lit else ()
        lamps = [Lamp(vec3(p[:, 3]), vec3(p[:, 1]), vec3(p[:, 2]), self._beam) for p in poses]
        return replace(prop, glowing=lit), lamps

    def _posed(self, row: list[float], joints: tuple[tuple[str, float], ...], lit: bool) -> _Posed:
        numbers = iter(row)
        vectors = zip(numbers, numbers, numbers, strict=True)
        own, *lamps = zip(vectors, vectors, vectors, strict=True)
        prop = Prop(self._key, *own, self._spec.scale, joints, lit)
        return prop, [Lamp(*pose, self._beam) for pose in lamps] if lit else []


def own_suit(head_body: Pose, rig: Rig) -> Prop:
    """Return the viewer's shadow. It stands back from the eyes, clear of the helmet's lamps."""
    up = rig.up
    ahead = crossed(up, crossed(head_body.forward, head_body.up))
    ahead = normalised(ahead if any(ahead) else head_body.forward)
    feet_m = moved(under_head_m(head_body, rig), ahead, -_SUIT_BEHIND_M)
    return Prop("suit", feet_m, ahead, up, seen=False)


def under_head_m(head_body: Pose, rig: Rig) -> Vec3:
    """Return the point of the floor that the head is over."""
    above_m = dot(moved(head_body.origin_m, rig.floor_body_m, -1.0), rig.up)
    return moved(head_body.origin_m, rig.up, -above_m)


def _post(spec: LampSpec, surface: Surface) -> Lamp:
    axes, (azimuth_deg, elevation_deg) = surface.terrace(*spec.at).body_from_local, spec.look
    return Lamp(
        vec3(surface.point_m(up_from_lat_lon(*spec.at)) + spec.height_m * axes[:, 2]),
        vec3(axes @ local_from_az_el(azimuth_deg, elevation_deg)),
        vec3(axes @ local_from_az_el(azimuth_deg, elevation_deg + 90.0)),
        spec.beam,
    )
