// A grid that wraps round, with a list of particles for each cell. It is never emptied: an entry
// is the picture's number and then a particle, and those of other pictures end a list.
#include "loose.glsl"

layout(std430, binding = 0) buffer Cells {
    vec4 ball_corners[BALL_VERTICES];
    uint cell_heads[LOOSE_CELLS * LOOSE_CELLS * LOOSE_CELLS];
    uint links[MAX_GRAINS];
};

// How far away a particle's neighbours are, in usual radii.
const float REACH = 5.0;

ivec3 cell_of(vec3 at_m) { return ivec3(floor(at_m / (REACH * usual_radius_m))); }

int cell_index(ivec3 cell) {
    cell &= LOOSE_CELLS - 1;
    return (cell.z * LOOSE_CELLS + cell.y) * LOOSE_CELLS + cell.x;
}
