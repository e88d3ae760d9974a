// The surface of a mass of soil, as one work group sees it from one particle.
//
// It lies a radius from the weighted mean of the centres near by (Zhu and Bridson 2005), so it is
// smooth, and never outside their spheres' hull. Beside a sheet or the ground, the mean is moved
// as if the soil went on beyond it, so that the surface runs up to it and does not curl away.
#include "loose_cells.glsl"

const int MAX_NEIGHBOURS = 128;
const float KERNEL = 3.9;  // In usual radii.

shared uint neighbour_count;
shared uint found[MAX_NEIGHBOURS];
shared vec4 neighbours[MAX_NEIGHBOURS];  // The centre, and the radius.

Particle own;
uint near_sheets = 0u;  // A bit for each.
float ground_m;

void together() {
    memoryBarrierShared();
    barrier();
}

bool parted(vec3 other_m) {
    for (uint left = near_sheets; left != 0u; left &= left - 1u) {
        if (crosses_sheet(findLSB(left), own.position_m, other_m, 0.0)) return true;
    }
    return false;
}

// They include the particle itself, and are sorted, so that sums over them repeat to the bit.
void find_neighbours(bool there) {
    uint lane = gl_LocalInvocationIndex;
    float reach_m = REACH * usual_radius_m;
    for (int sheet = 0; sheet < sheet_count; ++sheet) {
        vec2 place_m = sheet_place_m(sheet, own.position_m);
        near_sheets |= uint(max(place_m.x, abs(place_m.y)) < reach_m) << sheet;
    }
    if (lane == 0u) neighbour_count = 0u;
    together();
    if (there && lane < 27u) {
        uint entry = cell_heads[cell_index(cell_of(own.position_m) + ivec3(lane % 3u, lane / 3u % 3u, lane / 9u) - 1)];
        for (int n = 0; n < MAX_NEIGHBOURS && entry / MAX_GRAINS == picture; ++n, entry = links[entry % MAX_GRAINS]) {
            vec3 other_m = particles[entry % MAX_GRAINS].position_m;
            if (distance(other_m, own.position_m) < reach_m && !parted(other_m)) {
                uint place = atomicAdd(neighbour_count, 1u);
                if (place < MAX_NEIGHBOURS) found[place] = entry % MAX_GRAINS;
            }
        }
    }
    together();
    uint count = min(neighbour_count, MAX_NEIGHBOURS);
    for (uint i = lane; i < count; i += gl_WorkGroupSize.x) {
        uint index = found[i], rank = 0u;
        for (uint j = 0u; j < count; ++j) rank += uint(found[j] < index);
        neighbours[rank] = vec4(particles[index].position_m - own.position_m, particles[index].radius_m);
    }
    together();
}

// Returns the weighted mean of centres and radii. Places from here on are from the own centre.
vec4 mean_near(vec3 at_m, out float density) {
    vec4 sum = vec4(0.0);
    float per_m2 = 1.0 / square(KERNEL * usual_radius_m);
    density = 1e-12;
    for (uint i = 0u; i < min(neighbour_count, MAX_NEIGHBOURS); ++i) {
        vec3 from_m = neighbours[i].xyz - at_m;
        float weight = max(1.0 - dot(from_m, from_m) * per_m2, 0.0);
        weight *= weight * weight;
        sum += weight * neighbours[i];
        density += weight;
    }
    return sum / density;
}

// `toward` points from a wall to the soil. Soil that stands on it spreads at its foot.
void lean_on(vec3 toward, float nearness, vec3 at_m, inout vec4 mean_m) {
    float gap_m = nearness * max(dot(mean_m.xyz - at_m, toward), 0.0);
    mean_m += gap_m * vec4(-toward, 0.7 * max(toward.z, 0.0));
}

vec4 leaning(vec4 mean_m, vec3 at_m) {
    float r = usual_radius_m;
    for (uint left = near_sheets; left != 0u; left &= left - 1u) {
        int sheet = findLSB(left);
        float side = sign(sheet_place_m(sheet, own.position_m).y);
        vec2 place_m = sheet_place_m(sheet, own.position_m + at_m);
        float nearness = smoothfall(2.5 * r, r, side * place_m.y) * smoothfall(0.2 * r, -0.6 * r, place_m.x);
        lean_on(side * sheet_normal(sheet), nearness, at_m, mean_m);
    }
    lean_on(vec3(0, 0, 1), smoothfall(2.5 * r, r, own.position_m.z + at_m.z - ground_m), at_m, mean_m);
    return mean_m;
}

// Stops a point `clear_m` short of the middle of any sheet that it is near or has passed through.
vec3 held_in(vec3 at_m, float clear_m) {
    for (uint left = near_sheets; left != 0u; left &= left - 1u) {
        int sheet = findLSB(left);
        vec2 from_m = sheet_place_m(sheet, own.position_m), to_m = sheet_place_m(sheet, own.position_m + at_m);
        float side = sign(from_m.y);
        if (min(from_m.x, to_m.x) < 0.0 && abs(from_m.y) > 0.2 * own.radius_m) {
            at_m += side * sheet_normal(sheet) * max(clear_m - side * to_m.y, 0.0);
        }
    }
    return at_m;
}

struct Spot {
    vec3 at_m;
    vec3 normal;
    float depth;  // Under the surface, in radii: 0 to 1.
    float density;
};

// Brings a point that is outside the soil onto its surface.
Spot on_surface(vec3 at_m) {
    Spot spot = Spot(at_m, vec3(0.0), 1.0, 0.0);
    for (int turn = 0; turn < 2; ++turn) {
        vec4 mean_m = leaning(mean_near(spot.at_m, spot.density), spot.at_m);
        vec3 out_m = spot.at_m - mean_m.xyz + 1e-3 * at_m;
        spot.normal = normalize(out_m);
        spot.depth = min(spot.depth, max(1.0 - length(out_m) / mean_m.w, 0.0));
        spot.at_m -= spot.normal * max(length(out_m) - mean_m.w, 0.0);
    }
    return spot;
}
