// seed 1029445, settings 0, width 4, version 120, reloaded 0, dimensions 2
// lanes: 2 2 4 1 4 2 1 1 1 1 1
// launch: global 28 4 1, local 4 4 1, offset 0 0 0, n 43, reach 0, stop 0, edge 4294967266, sampler 0, side 0, aliased 0
// launch: global 28 4 1, local 4 4 1, offset 0 0 0, n 43, reach 0, stop 0, edge 4294967266, sampler 0, side 1, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define JOIN(a, b) as_uint2(as_uint2(a) + as_uint2(b))
#define LENGTH (7 + 4 - 1)
typedef int index;
#define ID(axis) get_global_id(axis)
#define SWEEP 2
#define PARAMETERS global const char *in0, global const long *in1, global const uchar *in2, global long *out0, global ushort *out1, global char *swept, global uint *counters, global uint *results, int n, int reach, uint edge
#define ARGUMENTS in0, in1, in2, out0, out1, swept, counters, results, n, reach, edge
#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), items = width * height * get_global_size(2), i = x * height + y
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
    int l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    int group = get_local_size(0) * get_local_size(1) * get_local_size(2);
    local uint2 shared[256];
    shared[l] = (uint2)((char)(i * 37));
    SYNC;
    uint u = edge;
    ulong2 common = (ulong2)((char)reach);
    uint p[LENGTH], q[LENGTH], *chosen = p;
    for (int k = 0; k < LENGTH; k++) p[k] = (uint)((char)((int)i + k)), q[k] = (uint)((char)k);
    int v0 = ((int)((int)19ul));
    long2 v1 = ((long2)((long)9223372036854775807ul));
    v0 = (int)(((char)i >= 0 && (char)i < n ? in1[((char)i) * 2 + 0] : ((long)((long)11ul))));
    v1 = (long)(((int)i));
    if (i % 2 && i / 2 < n) vstore4(((ushort4)((ushort)((p[(uint)5 % LENGTH])))), i / 2, out1);
    if ((reach & 7)) {
        v1 = ((long2)(as_long2(as_ulong2(((long2)(((long2)((long)8ul))))) + as_ulong2(((long2)((long)((v0))))))));
    }
    p[(uint)((int)x + (int)i) % LENGTH] = ((uint)(((uint)((uint)((v1).s0))) & ~((uint)((uint)((v1).s0)))));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    for (uint k43 = ((int)get_local_size(0) & 3); k43 < 8; k43 += 1 + ((int)get_local_size(1) & 7)) {
        common = ((ulong2)(convert_ulong2((edge < n ? ((global const long2 *)in1)[edge] : ((long2)((long)6ul))).s01)));
    }
    v0 = ((int)(((v0))));
    {
        uint2 t = ((uint2)(add_sat(((uint2)(((uint2)((uint)2ul)))), ((uint2)((uint)((1 ? in0[(min((int)i + 2, n - 1)) + 1 * n] : ((char)((char)9ul)))))))));
        SYNC;
        shared[l] = t;
        SYNC;
    }
    u = u * 5 + ((uint)(((uint)((uint)((uint)(((uint)((uint)((common).s1)))) + (uint)(((uint)((uint)((reach)))))))) % ((((uint)(popcount(((uint)((uint)((1 ? ((global const char2 *)in0)[((uint)((uint)((2)))) % n] : ((char2)((char)1ul))).s0)))))) & (uint)(63)) + (uint)(1))));
    trace = trace * 31 + 76;
    {
        uint2 t = ((uint2)(((uint2)(convert_uint2((v1)))) >> ((uint2)(((uint2)((uint)1ul))))));
        SYNC;
        if (l == 0) shared[reach % group] = t;
        SYNC;
    }
    if (l == 0) {
        for (int k = 0; k < LENGTH; k++) q[k] = p[LENGTH - 1 - k];
        trace = trace * 31 + 87;
        p[((uint)((uint)((uint)(((uint)((uint)((reach))))) + (uint)(((uint)((uint)((reach < n ? in1[(reach) * 2 + 0] : ((long)((long)12282862462214961974ul)))))))))) % LENGTH] = ((uint)(((uint)((uint)19ul))));
    }
    if ((i ^ 1) < n) out0[(i ^ 1)] = ((long)((int)i <= (int)i ? ((long)((((uchar)(i + edge) < n ? in1[((uchar)(i + edge)) * 2 + 1] : ((long)((long)17ul)))))) : ((long)((long)((p[(uint)(int)y % LENGTH]))))));
    chosen[(uint)n % LENGTH] = ((uint)((uint)((uint)(((uint)((uint)((uint)(((uint)(((shared[((uint)(((shared[((uint)((uint)((reach < n ? vload2(reach, in1) : ((long2)((long)15ul))).s0))) % group]).s0))) % group]).s1)))) * (uint)(((uint)((uint)((v1).s0)))))))) << (uint)(((uint)(((uint)((uint)((i * (reach + 1) < n ? ((global const char2 *)in0)[i * (reach + 1)] : ((char2)((char)193ul))).s1))) ^ ((uint)(((uint)((uint)17ul))))))))));
    MIX(v0);
    MIX(v1.s0);
    MIX(v1.s1);
    MIX(u);
    for (int k = 0; k < LENGTH; k++) {
        uint v0 = k & 1 ? q[k] : p[k];
        MIX(v0);
    }
    {
        uint2 v0 = shared[l];
        MIX(v0.s0);
        MIX(v0.s1);
    }
    results[i] = trace;
}
