"""Shapes with closed forms, and a judge of pictures that shares no code with the simulator."""

import re

import numpy as np
import trimesh
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

BALL_M = 100.0


def ball(subdivisions=3):
    return trimesh.creation.icosphere(subdivisions, BALL_M)


def ledge():
    """Return a ball whose top is a mushroom's cap: the stem is 12 m narrower than the brim."""
    arc = np.radians(np.linspace(-90, 62, 40))
    stem = (44, 93), (44, 99), (48, 103), (54, 105), (56, 109), (53, 114), (35, 119), (0, 121)
    outline = np.concatenate((BALL_M * np.stack((np.cos(arc), np.sin(arc)), axis=1), stem))
    return trimesh.creation.revolve(outline.round(9), sections=64)


def write_obj(path, mesh):
    """Write it in kilometres."""
    path.write_text(trimesh.Trimesh(mesh.vertices / 1e3, mesh.faces).export(file_type="obj"))
    return path


def mesh_m(path):
    rows = [re.sub(r"/\S*", "", line).split() for line in path.read_text("latin-1").splitlines()]
    vertices, faces = ([row[1:4] for row in rows if row[:1] == [kind]] for kind in "vf")
    return trimesh.Trimesh(1e3 * np.array(vertices, float), np.array(faces, int) - 1, process=False)


def judge(mesh, frame, sun):
    """Return, for each pixel of the body, its distance from the mesh, and if it is lit alike.

    The distance is along the drawn normal, so it is never less than that to the nearest point.
    """
    scene, shown = EmbreeScene(), np.isfinite(frame.range)
    TriangleMesh(scene, mesh.triangles.astype("f4"))

    def cast(origins, rays):
        found = scene.run(*(np.ascontiguousarray(part, "f4") for part in (origins, rays)), output=1)
        return np.where(found["primID"] >= 0, found["tfar"], np.inf), found["primID"]

    points, normals = frame.position[shown], frame.normal[shown]
    gaps_m = np.minimum(cast(points, normals)[0], cast(points, -normals)[0])
    lift_m = 0.01 * mesh.scale
    gaps_m = np.minimum(gaps_m, np.abs(cast(points + lift_m * normals, -normals)[0] - lift_m))
    eye = frame.body_from_camera[:3, 3]
    rays = (points - eye) / frame.range[shown][:, None]
    starts = points - 0.2 * mesh.scale * rays
    ranges_m, faces = cast(starts, rays)
    hit = faces >= 0
    up = mesh.face_normals[faces[hit]]
    truth = (starts + np.where(hit, ranges_m, 0)[:, None] * rays)[hit] + 1e-5 * mesh.scale * up
    lit = (up @ sun > 0) & np.isinf(cast(truth, np.broadcast_to(sun, truth.shape))[0])
    alike = np.zeros(len(points), bool)
    alike[hit] = lit == (frame.sun[shown][hit] > 0.5)
    return gaps_m, alike
