#version 150
// Places one chunk of a ShaderTerrainMesh in the unit cube, as Panda3D's chunk table says.
in vec4 p3d_Vertex;
uniform mat4 p3d_ModelViewProjectionMatrix;
uniform struct {
    sampler2D data_texture;
    sampler2D heightfield;
    int view_index;
    int terrain_size;
    int chunk_size;
} ShaderTerrainMesh;
out vec2 place;

void main() {
    // The corner in texels, the texels between vertices, and the morph toward the parent.
    vec4 chunk = texelFetch(ShaderTerrainMesh.data_texture, ivec2(gl_InstanceID, ShaderTerrainMesh.view_index), 0);
    vec2 cell = round(p3d_Vertex.xy * ShaderTerrainMesh.chunk_size);
    place = (chunk.xy + chunk.z * (cell - chunk.w * mod(cell, 2.0))) / ShaderTerrainMesh.terrain_size;
    float skirt = p3d_Vertex.z * chunk.z * ShaderTerrainMesh.chunk_size / ShaderTerrainMesh.terrain_size;
    gl_Position = p3d_ModelViewProjectionMatrix * vec4(place, texture(ShaderTerrainMesh.heightfield, place).x + skirt, 1.0);
}
