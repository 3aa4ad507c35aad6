// seed 4002330, settings 0, width 32, version 300, reloaded 0, dimensions 3
// lanes: 1 1 4 2 8 1 1 1 1 1 1
// launch: global 33 6 3, local 3 3 3, offset 0 0 0, n 526, reach 7, stop 0, edge 2147483643, sampler 2, side 1, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define NOTE(v) trace = trace * 31 + (v)
uint second(uint a, uint b) {
    return b;
}
typedef int index;
#define ID(axis) get_global_id(axis)
#define SWEEP 1
#define PARAMETERS global const long *in0, global const uint *in1, global const uchar *in2, global uchar *out0, global uchar *out1, global long *swept, global uint *counters, global uint *results, global uint *ignored, int n, int reach, int stop, uint edge
#define ARGUMENTS in0, in1, in2, out0, out1, swept, counters, results, ignored, n, reach, stop, edge
#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), items = width * height * get_global_size(2), i = y * width + x + ID(2) * width * height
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
    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int group = get_local_size(0) * get_local_size(1) * get_local_size(2);
    uint u = edge, lent = 0;
    uchar common = (uchar)((char)reach);
    uint unset, blanks[4];
    uint4 partly;
    partly.x = i;
    blanks[1] = 1;
    long v0 = ((long)((long)9223372036854775807ul));
    uchar v1 = ((uchar)((uchar)7ul));
    uint v2 = ((uint)((uint)14ul));
    v1 = ((uchar)(sub_group_broadcast_first(((uchar)(1 )))));
    if (sub_group_any(all(((uint4)(as_uint4(as_uint4(((uint4)(1 ))) * as_uint4(((uint4)((uint)((v1)))))))) != ((uint4)(1 ))))) {
        {
            uint v3 = ((uint)(1 ));
        }
        uint t = sub_group_scan_inclusive_max(((uint)(1 )));
        MIX(t);
    }
    MIX(u + lent);
    results[i] = trace;
    return;
}
