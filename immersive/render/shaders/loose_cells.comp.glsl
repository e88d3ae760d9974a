// Lists the loose particles by cell.
#include "loose_cells.glsl"

layout(local_size_x = 64) in;

void main() {
    uint me = gl_GlobalInvocationID.x;
    if (me >= particle_count) return;
    links[me] = atomicExchange(cell_heads[cell_index(cell_of(particles[me].position_m))], picture * MAX_GRAINS + me);
}
