// seed 4003451, settings 1, width 1, version 300, reloaded 0, dimensions 2
// lanes: 1 1 1 4 1 1 1 1 1 1 1
// launch: global 128 1 1, local 64 1 1, offset 0 0 0, n 88, reach 4, stop 0, edge 4294967265, sampler 1, side 0, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define MIX_FLOAT(v) MIX(v == v ? as_uint(v) : 1)
#define MIX_DOUBLE(v) MIX(v == v ? as_ulong(v) : 1)
typedef uint index;
#define ID(axis) get_global_id(axis)
struct part {
    ulong f0;
}
;
struct record {
    struct part one;
    struct part two[2];
    long3 tail0;
    short tail1[3];
}
;
#define SWEEP 1
#define PARAMETERS global const double *restrict in0, global const uchar *restrict in1, global const long *restrict in2, global float *restrict out0, global uint *restrict out1, global double *restrict swept, global uint *counters, global uint *restrict results, global const struct record *restrict structs_in, global struct record *restrict structs_out, struct record given, int n, int reach, int stop, uint edge
#define ARGUMENTS in0, in1, in2, out0, out1, swept, counters, results, structs_in, structs_out, given, n, reach, stop, edge
#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), items = width * height * get_global_size(2), i = x * height + y
#define RESULT(v) (float3)((short)(v))
__attribute__((noinline)) float3 formula(PARAMETERS, float3 first, uint trace) {
    IDS;
    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int group = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint u = edge, lent = 0;
    uint common = (uint)((char)reach);
    int v0 = ((int)((int)18446744073709551614ul));
    MIX(u + lent);
    return trace & 4 ? first : RESULT(trace);
}
kernel void test(PARAMETERS, int in0_start, int in1_start, int in2_start, int out0_start, int out1_start, int swept_start, int counters_start, int results_start, int structs_in_start, int structs_out_start) {
    in0 += in0_start;
    in1 += in1_start;
    in2 += in2_start;
    out0 += out0_start;
    out1 += out1_start;
    swept += swept_start;
    counters += counters_start;
    results += results_start;
    structs_in += structs_in_start;
    structs_out += structs_out_start;
    IDS;
    uint trace = 0;
    if (i >= n) return;
    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int group = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint u = edge, lent = 0;
    uint common = (uint)((char)reach);
    struct record r = given;
    struct record s = structs_in[(uint)1 % n];
    float v0 = ((float)(0.28f));
    long v1 = ((long)((long)19ul));
    if (1) structs_out[i].one.f0 = ((ulong)((((1 ? &r : &s)->two[8 % 2].f0))));
    for (int k57 = 0, last = reach; k57 < last; k57++) {
        float v2 = ((float)(convert_float_rtn((r.tail0).s2)));
    }
    MIX(u + lent);
    if (1) structs_out[i] = i & 1 ? r : s;
    results[i] = trace;
    return;
}
