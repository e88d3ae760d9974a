#version 150
// Lambert's law, with the slope of the height field.
uniform sampler2D heights;
uniform vec3 sun;
uniform float steepness;  // The box's height over two texels' width.
in vec2 place;
out vec4 color;

void main() {
    vec2 rise = vec2(
        textureOffset(heights, place, ivec2(1, 0)).x - textureOffset(heights, place, ivec2(-1, 0)).x,
        textureOffset(heights, place, ivec2(0, 1)).x - textureOffset(heights, place, ivec2(0, -1)).x);
    color = vec4(vec3(3.0 * max(dot(normalize(vec3(-steepness * rise, 1.0)), sun), 0.0)), 1.0);
}
