// Assigns each point to its nearest centre. Points are rows, whose length is known only at run time.
// cpu: 32768 auto in:f32:524288 in:f32:512 out:u32:32768 16 32
// gpu: 4194304 256 in:f32:67108864 in:f32:512 out:u32:4194304 16 32
// chaotic
kernel void run(global const float *points, global const float *centres, global uint *nearest, int features, int k) {
    int point = get_global_id(0), best = 0;
    float least = INFINITY;
    for (int centre = 0; centre < k; centre++) {
        float distance = 0;
        for (int f = 0; f < features; f++) {
            float d = points[point * features + f] - centres[centre * features + f];
            distance += d * d;
        }
        if (distance < least) {
            least = distance;
            best = centre;
        }
    }
    nearest[point] = best;
}
