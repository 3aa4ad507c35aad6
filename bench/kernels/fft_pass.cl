// One radix-4 pass of a Stockham FFT: complex numbers as float2, and twiddle factors from a table.
// cpu: 524288 128 in:f32:4194304 in:f32:1536 out:f32:4194304 256
// gpu: 8388608 128 in:f32:67108864 in:f32:1536 out:f32:67108864 256
#define ARGS global const float2 *in, global float2 *twiddles, global float2 *out, int span
kernel void setup(ARGS) {
    int k = get_global_id(0);
    if (k < 3 * span) twiddles[k] = (float2)(cospi(0.5f * k / span), -sinpi(0.5f * k / span));
}
float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
kernel void run(ARGS) {
    int i = get_global_id(0), quarter = get_global_size(0), k = i & (span - 1);
    float2 a = in[i], b = times(in[i + quarter], twiddles[k]);
    float2 c = times(in[i + 2 * quarter], twiddles[2 * k]), d = times(in[i + 3 * quarter], twiddles[3 * k]);
    float2 turned = (float2)(b.y - d.y, d.x - b.x);
    int to = 4 * (i - k) + k;
    out[to] = a + c + b + d;
    out[to + span] = a - c + turned;
    out[to + 2 * span] = a + c - b - d;
    out[to + 3 * span] = a - c - turned;
}
