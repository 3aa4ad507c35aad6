// Softmax with a row for each work-item: three passes along memory that no neighbour shares.
// cpu: 8192 auto in:f32:1638400 out:f32:1638400 200
// gpu: 262144 64 in:f32:52428800 out:f32:52428800 200
kernel void run(global const float *in, global float *out, int columns) {
    in += get_global_id(0) * columns;
    out += get_global_id(0) * columns;
    float largest = -INFINITY, sum = 0;
    for (int i = 0; i < columns; i++) largest = fmax(largest, in[i]);
    for (int i = 0; i < columns; i++) sum += out[i] = exp(8 * (in[i] - largest));
    for (int i = 0; i < columns; i++) out[i] /= sum;
}
