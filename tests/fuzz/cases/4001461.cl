// seed 4001461, settings 0, width 64, version 300, reloaded 0, dimensions 1
// lanes: 1 8 2 2 2 1 1 1 1 1 1
// picture: kind 2, size 53 10 2, channels 4, element 5, normalised 0
// canvas: kind 1, size 16 1 1, channels 2, element 0, normalised 0
// launch: global 128 1 1, local 64 1 1, offset 0 0 0, n 128, reach 1, stop 1, edge 2147483622, sampler 10, side 0, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
__attribute__((noinline)) uint second(uint a, uint b) {
    return b;
}
typedef size_t index;
#define ID(axis) get_global_id(axis)
constant sampler_t inside = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
constant sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;
#define WIDTH get_image_width(picture)
#define HEIGHT get_image_height(picture)
#define DEPTH (int)get_image_array_size(picture)
#define PIXEL(a, b, c) (int4)(a, b, c, 0)
#define POINT(a, b, c) (float4)(a, b, c, 0.0f)
#define CENTRE(a, b, c) POINT((a) + 0.5f, (b) + 0.5f, (c) + 0.25f)
#define SCALED(a, b, c) POINT(((a) + 0.5f) / WIDTH, ((b) + 0.5f) / HEIGHT, ((c) + 0.25f))
#define SAMPLED(a, b, c) SCALED(a, b, c)
#define COLOUR(v) v
#define READ(how, where) COLOUR(read_imageui(picture, how, where))
#define FETCH(where) COLOUR(read_imageui(picture, where))
#define WRITE(k, v) write_imagei(canvas, (int2)((int)k % 16, (int)k / get_image_width(canvas)), v)
#define SWEEP 1
#define PARAMETERS global const int *in0, global const char *in1, global const uint *in2, global uint *out0, global uint *out1, global int *swept, global uint *counters, global uint *results, global uint *ignored, read_only image2d_array_t picture, write_only image2d_t canvas, sampler_t sampler, int n, int reach, int stop, uint edge
#define ARGUMENTS in0, in1, in2, out0, out1, swept, counters, results, ignored, picture, canvas, sampler, n, reach, stop, edge
#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), items = width * height * get_global_size(2), i = x
kernel void test(PARAMETERS, int in0_start, int in1_start, int in2_start, int out0_start, int out1_start, int swept_start, int counters_start, int results_start, int ignored_start) {
    in0 += in0_start;
    in1 += in1_start;
    in2 += in2_start;
    out0 += out0_start;
    out1 += out1_start;
    swept += swept_start;
    counters += counters_start;
    results += results_start;
    ignored += ignored_start;
    IDS;
    uint trace = 0;
    uint u = edge, lent = 0;
    int common = (int)((char)reach);
    uint unset, blanks[4];
    uint4 partly;
    partly.x = i;
    blanks[1] = 1;
    int v0 = ((int)((int)2147483648ul));
    uchar v1 = ((uchar)((uchar)3ul));
    ushort v2 = ((ushort)((ushort)5ul));
    trace += (((uint)(1 )) / 0 & 0) + 38;
    MIX(u + lent);
    results[i] = trace;
    return;
}
