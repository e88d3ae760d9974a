"""What importing a shape found."""

import msgspec


class Stray(msgspec.Struct, frozen=True):
    """How far points, spread evenly over one surface, lie from another."""

    rms_m: float
    p99_m: float
    most_m: float


class ShapeReport(msgspec.Struct, frozen=True):
    """A shape's measures, and how true its cube map is.

    Attributes:
        diameter_m: of a sphere with its volume.
        facet_m: the side of a square of two mean triangles.
        ellipsoid_m: the semi-axes of the ellipsoid with its second moments.
        resolution: cells along a side of the cube.
        map_from_mesh, mesh_from_map: what the map has made up, and what it has lost.
        wrinkled_percent: the share of the map's triangles that are folded over.
        stretch: the area of the map's largest cells, over the mean.
        holds: whether the map is true enough to be drawn in place of the mesh.
    """

    name: str
    vertices: int
    triangles: int
    volume_m3: float
    area_m2: float
    diameter_m: float
    facet_m: float
    extents_m: tuple[float, ...]
    ellipsoid_m: tuple[float, ...]
    resolution: int
    map_from_mesh: Stray
    mesh_from_map: Stray
    wrinkled_percent: float
    stretch: float
    holds: bool
