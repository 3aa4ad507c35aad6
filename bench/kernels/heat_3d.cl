// A seven-point stencil in double over three dimensions, with fixed faces.
// cpu: 128x128x128 32x4x2 in:f64:2097152 out:f64:2097152 128
// gpu: 384x384x384 32x4x2 in:f64:56623104 out:f64:56623104 384
kernel void run(global const double *in, global double *out, int n) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    size_t at = ((size_t)z * n + y) * n + x;
    if (x == 0 || y == 0 || z == 0 || x == n - 1 || y == n - 1 || z == n - 1) {
        out[at] = in[at];
        return;
    }
    double around = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] + in[at + n * n];
    out[at] = in[at] + 0.1 * (around - 6 * in[at]);
}
