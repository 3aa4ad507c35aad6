// Molecular dynamics: softened Lennard-Jones forces over neighbour lists, with a cut-off.
// cpu: 32768 128 in:f32:131072 in:u32:1572864 out:f32:131072 48
// gpu: 1048576 128 in:f32:4194304 in:u32:50331648 out:f32:4194304 48
// chaotic
#define ARGS global const float4 *positions, global uint *neighbours, global float4 *forces, int count
kernel void setup(ARGS) {
    uint atom = get_global_id(0), atoms = get_global_size(0);
    for (int k = 0; k < count; k++)
        neighbours[k * atoms + atom] = (atom + 1 + neighbours[k * atoms + atom] % 512) % atoms;
}
kernel void run(ARGS) {
    uint atom = get_global_id(0), atoms = get_global_size(0);
    float3 self = positions[atom].xyz, force = 0;
    for (int k = 0; k < count; k++) {
        float3 d = self - positions[neighbours[k * atoms + atom]].xyz;
        float r2 = dot(d, d);
        if (r2 < 0.6f) {
            float inverse2 = 1 / (r2 + 0.8f), inverse6 = inverse2 * inverse2 * inverse2;
            force += d * (inverse2 * inverse6 * (2 * inverse6 - 1));
        }
    }
    forces[atom] = (float4)(force, 0);
}
