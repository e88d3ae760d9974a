// What a headset's lens hides, and what it shows too small or too blurred to need every pixel.
#include "views.glsl"

bool lens_shows(ivec3 pixel) {
    vec4 spans = lens_spans[min(int(float(pixel.y) * LENS_BANDS / target_px.y), LENS_BANDS - 1)];
    vec2 span_px = (pixel.z == 0 ? spans.xy : spans.zw) * target_px.x;
    return float(pixel.x + 1) >= span_px.x && float(pixel.x) <= span_px.y;
}

// Whether the lens may show any of a box of pixels. It is asked of many, so tall ones just pass.
bool lens_may_show(int view, ivec2 low, ivec2 high) {
    ivec2 bands = min(ivec2(vec2(low.y, high.y) * LENS_BANDS / target_px.y), LENS_BANDS - 1);
    vec4 below = lens_spans[bands.x], above = lens_spans[bands.y];
    vec4 spans_px = (view == 0 ? vec4(below.xy, above.xy) : vec4(below.zw, above.zw)) * target_px.x;
    return bands.y > bands.x + 1 || (float(high.x + 1) >= min(spans_px.x, spans_px.z) && float(low.x) <= max(spans_px.y, spans_px.w));
}

// Work groups take square tiles. Outside the fovea, one of four takes all their tiles, at two by
// two pixels an invocation, and the rest leave at once. Returns the side of this invocation's part.
int own_pixels(ivec2 within, int tile_px, out ivec3 corner) {
    int view = int(gl_WorkGroupID.z);
    ivec2 tile = ivec2(gl_WorkGroupID.xy), first = (tile & ~1) * tile_px;
    vec2 nearest = clamp(vec2(0.0), pixel_tangents(view, vec2(first)), pixel_tangents(view, vec2(first + 2 * tile_px)));
    int side = length(nearest) > fovea_tangent ? 2 : 1;
    corner = ivec3(side == 2 ? first + 2 * within : tile * tile_px + within, view);
    return off_target(corner) || (side == 2 && tile * tile_px != first) ? 0 : side;
}
