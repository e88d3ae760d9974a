"""Build the shipped models: `python scripts/models [NAME...]`. Needs the `dev` extra."""

import sys

from arm import arm
from glb import glb_bytes
from glove import left_glove, right_glove
from lander import lander
from rover import rover
from suit import suit

from immersive.files import atomic_write, shipped

BUILDERS = {
    "rover": rover,
    "lander": lander,
    "suit": suit,
    "arm": arm,
    "glove-left": left_glove,
    "glove-right": right_glove,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BUILDERS):
        sys.exit(f"No model is called {', '.join(unknown)}. Choose from {', '.join(BUILDERS)}.")
    for name in sys.argv[1:] or BUILDERS:
        model = BUILDERS[name]()
        data = glb_bytes(model)
        with atomic_write(shipped("content") / "vehicles" / f"{name}.glb") as path:
            path.write_bytes(data)
        triangles = sum(len(mesh.triangles) for node in model.nodes for mesh in node.meshes)
        print(f"{name}: {triangles:,} triangles, {len(data):,} bytes")
