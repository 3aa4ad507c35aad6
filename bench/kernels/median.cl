// A 3x3 median filter on bytes, with clamped edges and a private window.
// cpu: 1024x1024 auto in:u32:262144 out:u32:262144 1024 1024
// gpu: 8192x8192 32x8 in:u32:16777216 out:u32:16777216 8192 8192
kernel void run(global const uchar *in, global uchar *out, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar window[9];
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            window[3 * dy + dx + 4] = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            uchar least = min(window[i], window[j]);
            window[j] = max(window[i], window[j]);
            window[i] = least;
        }
    out[y * width + x] = window[4];
}
