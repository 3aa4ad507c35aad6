// seed 4003529, settings 3, width 0, version 120, reloaded 0, dimensions 1
// lanes: 1 8 4 3 1 1 1 1 1 1 1
// picture: kind 1, size 33 6 1, channels 4, element 3, normalised 0
// canvas: kind 1, size 16 1 1, channels 4, element 5, normalised 0
// launch: global 1 1 1, local 1 1 1, offset 0 0 0, n 1, reach 0, stop 0, edge 4294967283, sampler 1, side 0, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
typedef int index;
#define ID(axis) get_global_id(axis)
constant sampler_t inside = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
constant sampler_t bordered = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
constant sampler_t tiled = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
constant sampler_t mirrored = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST;
#define WIDTH get_image_width(picture)
#define HEIGHT get_image_height(picture)
#define DEPTH 1
#define PIXEL(a, b, c) (int2)(a, b)
#define POINT(a, b, c) (float2)(a, b)
#define CENTRE(a, b, c) POINT((a) + 0.5f, (b) + 0.5f, (c) + 0.25f)
#define SCALED(a, b, c) POINT(((a) + 0.5f) / WIDTH, ((b) + 0.5f) / HEIGHT, ((c) + 0.25f))
#define SAMPLED(a, b, c) CENTRE(a, b, c)
#define COLOUR(v) v
#define READ(how, where) COLOUR(read_imageui(picture, how, where))
#define FETCH(where) COLOUR(read_imageui(picture, where))
#define WRITE(k, v) write_imageui(canvas, (int2)((int)k % 16, (int)k / get_image_width(canvas)), v)
#define SWEEP 1
#define PARAMETERS global const int *in0, global const int *in1, global const long *in2, global ushort *out0, global ulong *out1, global int *swept, global uint *counters, global uint *results, read_only image2d_t picture, write_only image2d_t canvas, sampler_t sampler, int n, int reach, int stop, uint edge
#define ARGUMENTS in0, in1, in2, out0, out1, swept, counters, results, picture, canvas, sampler, n, reach, stop, edge
#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), items = width * height * get_global_size(2), i = x
#define RESULT(v) (int2)((short)(v))
int2 formula(PARAMETERS, int2 first, uint trace) {
    IDS;
    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int group = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint u = edge, lent = 0;
    uint common = (uint)((char)reach);
    uint v0 = ((uint)((uint)1931399567ul));
    MIX(u + lent);
    return trace & 4 ? first : RESULT(trace);
}
uint action(PARAMETERS, uint trace, int depth, uint *borrowed) {
    IDS;
    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int group = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint u = edge, lent = 0;
    uint common = (uint)((char)reach);
    ushort4 v0 = ((ushort4)((ushort)17ul));
    MIX(u + lent);
    return trace;
}
kernel void test(PARAMETERS, int in0_start, int in1_start, int in2_start, int out0_start, int out1_start, int swept_start, int counters_start, int results_start) {
    in0 += in0_start;
    in1 += in1_start;
    in2 += in2_start;
    out0 += out0_start;
    out1 += out1_start;
    swept += swept_start;
    counters += counters_start;
    results += results_start;
    IDS;
    uint trace = 0;
    if (i >= n) return;
    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int group = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint u = edge, lent = 0;
    uint common = (uint)((char)reach);
    int2 v0 = ((int2)((int)18446744073709551613ul));
    ulong v1 = ((ulong)((ulong)171900720455460790ul));
    uint v2 = ((uint)((uint)11ul));
    short3 v3 = ((short3)((short)18ul));
    v3 = ((short3)(as_short3(as_ushort3(((short3)(convert_short3((1 ? ((global const long4 *)in2)[reach % n] : ((long4)((long)18446744073709551613ul))).s130)))) + as_ushort3(((short3)(1 ))))));
    MIX(u + lent);
    MIX(v3.s0);
    MIX(v3.s1);
    MIX(v3.s2);
    results[i] = trace;
    return;
}
