"""A digging arm on three legs. It is drawn lying straight along +y, and then bent to rest."""

import math

import materials as m
import numpy as np
from assembly import Assembly, finished
from fittings import bolt_circle, bolt_row, cable, cover, floodlight, lens, placard
from lettering import text
from shapes import (
    Parts,
    X,
    Y,
    Z,
    around,
    ball,
    beam,
    bent,
    box,
    drum,
    hoop,
    lathe,
    point,
    pose,
    put,
    ring_of,
    rod,
    together,
    tube,
    turned,
)
from soft import bundle

from immersive.geometry.mesh import MeshMaterial, Model
from immersive.geometry.mesh_edit import transformed
from immersive.geometry.vectors import Array
from immersive.simulation import arm as plan

_SHOULDER = point(0, 0, plan.SHOULDER_M)
_ELBOW = _SHOULDER + plan.UPPER_ARM_M * Y
_WRIST = _ELBOW + plan.FOREARM_M * Y
_HIP = point(0, *plan.HIP_M)
_ANKLE = _HIP + plan.LEG_M * Y
_BESIDE_M = 0.105  # The upper arm lies to one side, so that the forearm can fold past it.


def arm() -> Model:
    build = Assembly(dust_height_m=0.45)
    moves = {"": np.eye(4)}  # From where each node is drawn to where it rests.

    def add(name: str, parent: str, frame: Array, rad: float, parts: Parts, dust: float) -> None:
        bend = pose(z=(0, -math.sin(rad), math.cos(rad)), y=(0, math.cos(rad), math.sin(rad)))
        moves[name] = moves[parent] @ frame @ bend @ np.linalg.inv(frame)
        mesh = together(parts)
        own = transformed(finished(mesh, mesh, dust), np.linalg.inv(frame))
        build.add_finished(name, parent, moves[name] @ frame, own)

    add("base", "", np.eye(4), 0.0, _base(), 0.3)
    for index, bearing_deg in enumerate(plan.LEG_BEARINGS_DEG):
        spin, leg, rad = pose(y=around(90 + bearing_deg)), f"leg_{index}", plan.leg_rad(0.0)
        add(leg, "base", spin @ pose(_HIP), -rad, turned(_leg(), bearing_deg), 0.4)
        add(f"foot_{index}", leg, spin @ pose(_ANKLE), rad, turned(_foot(), bearing_deg), 0.75)
    links = (
        (pose(z=Y, y=X), _turret(), 0.12),
        (pose(_SHOULDER), _upper_arm(), 0.06),
        (pose(_ELBOW), put(_forearm(), _ELBOW), 0.12),
        (pose(_WRIST), put(_knuckle(), _WRIST), 0.25),
        (pose(_WRIST, Y, X), put(_palm(), _WRIST), 0.2),
        (pose(_WRIST, X, Z), put(_hand(), _WRIST), 0.3),
    )
    parents = "base", *plan.JOINTS[:-1]
    for name, parent, rad, (frame, parts, dust) in zip(
        plan.JOINTS, parents, plan.REST, links, strict=True
    ):
        add(name, parent, frame, rad, parts, dust)
    return build.model()


def _drive(radius: float, depth: float, band: MeshMaterial = m.BLUE_METAL) -> Parts:
    """A gearbox standing on z = 0, under a bolted cap."""
    r, sides = radius, 32 if radius > 0.04 else 24
    cap = [(0.93 * r, depth), (0.6 * r, depth), (0.56 * r, depth + 0.1 * r), (0, depth + 0.1 * r)]
    body = [(0, 0), (r, 0), (r, 0.55 * depth), (r, depth - 0.07 * r), cap[0]]
    return [
        lathe(body, m.ALUMINIUM, sides),
        lathe(cap[:2], m.ALUMINIUM, sides),
        lathe(cap[1:], m.TITANIUM, sides),
        put(hoop(r - 0.001, 0.2 * depth, 0.004, band, sides), 0.16 * depth * Z),
        put(hoop(r - 0.001, 0.004, 0.0025, m.TITANIUM, sides), 0.72 * depth * Z),
        bolt_circle(0.77 * r, 10 if radius > 0.04 else 8, depth, max(0.06 * r, 0.0024)),
        put(drum(0.2 * r, 0.05 * r, m.STEEL, 12), (depth + 0.1 * r) * Z),
    ]


def _boom(length_m: float, radius: float, words: str) -> Parts:
    """A tube along +y from the origin, bonded into a bolted socket at each end."""
    r = radius
    socket = [
        lathe([(1.15 * r, 0), (1.15 * r, 0.09), (1.15 * r, 0.13), (r, 0.14)], m.TITANIUM, 24),
        put(hoop(1.1 * r, 0.012, 0.3 * r, m.ALUMINIUM, 24), 0.088 * Z),
        bolt_circle(1.28 * r, 8, 0.094, 0.0032),
    ]
    shaft = lathe([(r, z) for z in np.linspace(0.13, length_m - 0.13, 5)], m.WHITE, 24)
    stripe = put(hoop(r - 0.001, 0.022, 0.0016, m.ORANGE, 24), (length_m - 0.17) * Z)
    labels = [
        put(placard(words, 0.4 * r), point(side * (r - 0.001), length_m / 2, 0), side * X)
        for side in (-1, 1)
    ]
    return [put([socket, shaft, stripe, put(socket, length_m * Z, -Z)], z=Y), labels]


def _harness(x_m: float, from_m: float, to_m: float, radius: float) -> Parts:
    """Two cables clipped along the top of a boom."""
    stations_m = np.linspace(from_m, to_m, 4)
    clips = [
        [
            box((0.03, 0.012, 0.017), m.BLACK, (x_m, y_m, radius + 0.006)),
            put(hoop(radius - 0.001, 0.007, 0.002, m.STEEL, 24), (x_m, y_m, 0), Y),
        ]
        for y_m in stations_m[1:-1]
    ]
    rises_m = radius + np.array((0.022, 0.007, 0.007, 0.022))
    cables = [
        cable(np.column_stack((np.full(4, x_m + aside_m), stations_m, rises_m)), 0.0045, finish)
        for aside_m, finish in ((-0.007, m.ORANGE), (0.007, m.BLACK))
    ]
    return [clips, cables]


def _base() -> Parts:
    out_m, up_m = plan.HIP_M
    clevis = [
        [box((0.01, 0.085, 0.075), m.TITANIUM, (x, out_m - 0.01, up_m)) for x in (-0.03, 0.03)],
        rod(_HIP - 0.042 * X, _HIP + 0.042 * X, 0.008, m.STEEL),
        put(_drive(0.024, 0.03), _HIP + 0.035 * X, X),
    ]
    hull = [(0, 0.11), (0.07, 0.11), (0.088, 0.13), (0.088, 0.22), (0.088, 0.3), (0, 0.3)]
    # Between the legs: the battery, the radio and the sockets.
    battery = [
        put(bundle((0.15, 0.15, 0.085), 0.012, m.GOLD_FOIL, 3, 0.03, 0.003), 0.04 * Z),
        [box((0.012, 0.156, 0.091), m.WEBBING, (x, 0, 0.04)) for x in (-0.04, 0.04)],
    ]
    radio = [
        box((0.1, 0.13, 0.06), m.WHITE, 0.025 * Z),
        [
            box((0.003, 0.11, 0.016), m.ALUMINIUM, (x, 0, 0.061))
            for x in np.linspace(-0.04, 0.04, 8)
        ],
    ]
    sockets = [
        cover(0.075, 0.12, m.ALUMINIUM, 0.003),
        [put(_plug(), (x, -0.025, 0.006)) for x in (-0.016, 0.016)],
        put(placard("POWER", 0.009), (0, 0.025, 0.006)),
    ]
    return [
        lathe(hull, m.ALUMINIUM, 32),
        ring_of(clevis, 3),
        [
            put(part, around(deg, 0.083, 0.2), around(deg))
            for part, deg in ((sockets, 150), (battery, 270), (radio, 30))
        ],
        put(hoop(0.07, 0.014, 0.038, m.TITANIUM, 32), 0.297 * Z),
        bolt_circle(0.098, 16, 0.304, 0.004),
    ]


def _plug() -> Parts:
    return [drum(0.012, 0.006, m.STEEL, 12), drum(0.009, 0.018, m.RED_METAL, 12)]


def _leg() -> Parts:
    return [
        rod(_HIP - 0.023 * X, _HIP + 0.023 * X, 0.03, m.ALUMINIUM, 20),
        beam(_HIP, _HIP + 0.22 * Y, 0.04, 0.046, m.WHITE),
        beam(_HIP + 0.2 * Y, _ANKLE, 0.028, 0.032, m.ALUMINIUM),
        box((0.047, 0.026, 0.053), m.ORANGE, _HIP + 0.215 * Y),
        [
            bolt_row(*(_HIP + point(0.02 * s, y, 0) for y in (0.06, 0.17)), 3, s * X, 0.004)
            for s in (-1, 1)
        ],
        rod(_ANKLE - 0.015 * X, _ANKLE + 0.015 * X, 0.019, m.ALUMINIUM, 16),
    ]


def _foot() -> Parts:
    """Its cleat reaches into the ground, so that none shows beneath it on a slope."""
    sole_m = -plan.ANKLE_M
    pad = [(0, -0.03), (0.05, -0.012), (0.07, 0), (0.072, 0.008), (0.067, 0.009), (0, 0.011)]
    rib = beam((0.024, 0, 0.016), (0.066, 0, 0.006), 0.003, 0.01, m.ALUMINIUM)
    parts = [
        put([lathe(pad, m.ALUMINIUM, 28), ring_of(rib, 6)], sole_m * Z),
        [box((0.007, 0.034, 0.044), m.TITANIUM, (x, 0, -0.008)) for x in (-0.02, 0.02)],
        rod(-0.028 * X, 0.028 * X, 0.006, m.STEEL),
    ]
    return put(parts, _ANKLE)


def _turret() -> Parts:
    aerial = [
        drum(0.011, 0.03, m.STEEL, 10),
        rod(0.03 * Z, 0.3 * Z, 0.003, m.WHITE, 6),
        put(ball(0.006, m.ORANGE, 8), 0.3 * Z),
    ]
    return [
        put(_drive(0.082, 0.085), 0.304 * Z),
        box((0.1, 0.115, 0.11), m.WHITE, (0, 0, 0.44), 0.012),
        rod(_SHOULDER - 0.052 * X, _SHOULDER + 0.052 * X, 0.07, m.WHITE, 32),
        put(_drive(0.062, 0.055), _SHOULDER - 0.05 * X, -X),
        put(cover(0.07, 0.05, m.TITANIUM, 0.003), (0, 0.056, 0.425), Y),
        put(text("01", 0.03, m.BLACK), (-0.05, 0, 0.41), -X),
        box((0.03, 0.05, 0.008), m.ALUMINIUM, (-0.025, -0.078, 0.42)),
        put(aerial, (-0.025, -0.088, 0.424)),
        cable(
            [(0.02, -0.058, 0.41), (0.025, -0.11, 0.45), (0.025, -0.1, 0.54), (0.02, -0.04, 0.555)],
            0.006,
            m.ORANGE,
        ),
    ]


def _upper_arm() -> Parts:
    length_m = plan.UPPER_ARM_M
    parts = [
        put(_drive(0.068, 0.105), 0.053 * X, X),
        put(_boom(length_m, 0.036, "SAMPLE ARM 01"), _BESIDE_M * X),
        put(_drive(0.056, 0.1), (0.052, length_m, 0), X),
        _harness(_BESIDE_M, 0.05, length_m - 0.04, 0.036),
    ]
    return put(parts, _SHOULDER)


def _forearm() -> Parts:
    length_m = plan.FOREARM_M
    fork = [
        [
            box((0.009, 0.11, 0.05), m.TITANIUM, (0.046 * s, length_m - 0.055, 0)),
            put(_drive(0.03, 0.024), (0.04 * s, length_m, 0), s * X),
            bolt_row(
                *((0.0505 * s, length_m - 0.098, z) for z in (-0.014, 0.014)), 2, s * X, 0.003
            ),
        ]
        for s in (-1, 1)
    ]
    return [
        put(_drive(0.052, 0.095), 0.051 * X, -X),
        _boom(length_m - 0.1, 0.028, "KEEP CLEAR"),
        box((0.085, 0.024, 0.066), m.ALUMINIUM, (0, length_m - 0.098, 0)),
        fork,
        _harness(0.0, 0.04, length_m - 0.11, 0.028),
    ]


def _knuckle() -> Parts:
    return [
        rod(-0.04 * X, 0.04 * X, 0.02, m.STEEL, 16),
        put(_drive(0.031, 0.062), -0.034 * Z),
    ]


def _palm() -> Parts:
    """It carries the roll's drive, and the camera and lamp on a mast."""
    camera_m, lamp_m = np.array(plan.CAMERA_M), np.array(plan.LAMP_M)
    gaze = np.array(plan.GAZE)
    camera = [
        box((0.042, 0.04, 0.05), m.WHITE, -0.055 * Z),
        put(lens(0.015, 0.026), -0.031 * Z),
        put(cover(0.034, 0.032, m.TITANIUM, 0.002), -0.077 * Z, -Z),
    ]
    bar_m = [at_m - 0.045 * gaze for at_m in (camera_m, lamp_m)]
    mast_m = [(0, 0.066, 0.025), (0, 0.066, 0.11), bar_m[1] - 0.06 * Y, bar_m[1], bar_m[0]]
    return [
        put(drum(0.033, 0.012, m.TITANIUM, 24), -0.047 * Z),
        box((0.044, 0.075, 0.01), m.TITANIUM, (0, 0.036, -0.041)),
        box((0.044, 0.01, 0.06), m.TITANIUM, (0, 0.044, -0.012)),
        put(_drive(0.032, 0.042), 0.048 * Y, Y),
        tube(bent(mast_m, 0.03), 0.0065, m.ALUMINIUM, 10),
        put(camera, camera_m, gaze, X),
        put(floodlight(0.046, 0.04), lamp_m - 0.012 * gaze, gaze, X),
    ]


def _hand() -> Parts:
    """The force sensor, and the face that a tool's flange is bolted to."""
    _, y_m, z_m = plan.FLANGE_M
    return [
        rod(0.09 * Y, 0.1 * Y, 0.02, m.STEEL, 20),
        box((0.046, 0.046, 0.046), m.WHITE, (0, y_m, 0), 0.009),
        put(cover(0.03, 0.03, m.TITANIUM, 0.002), (0, y_m + 0.019, 0), Y),
        put(drum(0.025, 0.014, m.ALUMINIUM, 28), (0, y_m, z_m)),
        put(drum(0.022, 0.011, m.RED_METAL, 28), (0, y_m, z_m + 0.013)),
    ]
