// An array of seven-word structs: particles fall, feel drag and bounce off the floor.
// cpu: 524288 auto in:f32:3670016 out:f32:3670016 524000
// gpu: 8388608 256 in:f32:58720256 out:f32:58720256 8388000
typedef struct {
    float x, y, z, vx, vy, vz, mass;
} particle;
kernel void run(global const particle *in, global particle *out, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    particle p = in[i];
    float drag = 1 - 0.05f * sqrt(p.vx * p.vx + p.vy * p.vy + p.vz * p.vz) / (p.mass + 0.5f);
    p.vx *= drag;
    p.vy = p.vy * drag - 1;
    p.vz *= drag;
    p.x += 0.25f * p.vx;
    p.y += 0.25f * p.vy;
    p.z += 0.25f * p.vz;
    if (p.y < 0) {
        p.y = -p.y;
        p.vy *= -0.8f;
    }
    out[i] = p;
}
