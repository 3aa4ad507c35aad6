// seed 1032518, settings 0, width 4, version 120, reloaded 0, dimensions 1
// lanes: 4 16 1 1 4 4 1 1 1 1 1
// launch: global 195 1 1, local 65 1 1, offset 0 0 0, n 195, reach 3, stop 0, edge 2147483614, sampler 0, side 0, aliased 0
// launch: global 195 1 1, local 65 1 1, offset 0 0 0, n 195, reach 3, stop 0, edge 2147483614, sampler 0, side 1, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define JOIN(a, b) as_uint16(as_uint16(a) + as_uint16(b))
typedef uint index;
#define ID(axis) get_global_id(axis)
#define SWEEP 4
#define PARAMETERS global const long *in0, global const uchar *in1, global const int *in2, global uchar *out0, global uint *out1, global long *swept, global uint *counters, global uint *results, int n, int reach, uint edge
#define ARGUMENTS in0, in1, in2, out0, out1, swept, counters, results, n, reach, edge
#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), items = width * height * get_global_size(2), i = x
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
    local uint16 shared[256];
    shared[l] = (uint16)((char)(i * 37));
    local uint tally[64];
    for (int k = l; k < 64; k += group) tally[k] = k * 0x9e3779b9;
    SYNC;
    uint u = edge;
    long4 common = (long4)((char)reach);
    uint2 v0 = ((uint2)((uint)0ul));
    int v1 = ((int)((int)18446744073709551613ul));
    ushort v2 = ((ushort)((ushort)11ul));
    v0 = (uint)((2 * i < n ? in2[(2 * i)] : ((int)((int)7ul))));
    v2 = (ushort)((reach < n ? in2[(reach)] : ((int)((int)12ul))));
    if (1) out0[(i)] = ((uchar)(convert_uchar_sat((v0).s1)));
    if ((((int)get_local_size(0) + (int)get_local_size(0)) & 2)) {
        {
            uint16 t = ((uint16)(popcount(((uint16)(((v0).s1110100010111111))))));
            SYNC;
            shared[l] = t;
            SYNC;
        }
    }
    {
        uint16 t = ((uint16)(as_uint16(as_uint16(((uint16)(((uint16)((uint)(((int)i)))) >> 2))) - as_uint16(((uint16)(add_sat(((uint16)((uint)((v1)))), ((uint16)((uint)((1)))))))))));
        SYNC;
        shared[l] = t;
        SYNC;
    }
    if (1) out1[((i + reach) % n) * 4 + 0] = ((uint)(((shared[((uint)((uint)(abs(((uint)((uint)((v2)))))))) % group]).s2)));
    if (1) out1[((i + reach) % n) * 4 + 1] = ((uint)(((uint)((uint)0ul))));
    v0.s1 = v0.s0;
    for (int k50 = 0, last = 7; k50 < last; k50++) {
        if ((int)y != ((int)get_local_size(0) + l)) {
            if (all(((int4)(((int4)((int)6ul)))) > ((int4)((int)((3 * i + 1 < n ? in1[(3 * i + 1) * 16 + 13] : ((uchar)((uchar)14ul)))))))) break;
        }
    }
    v1 = ((int)((((n % 7)))));
    if (l == 0) {
        for (index k74 = i; k74 < n * SWEEP; k74 += items) {
            swept[k74] = ((int)get_group_id(0) & 8) ? in0[k74] : ((long)((long)((v2))));
            {
                for (uint k80 = (int)(((uint)((uint)((uint)(((uint)((uint)((((int)k74 * reach)))))) + (uint)(((uint)(((shared[(uint)(int)(char)((uint)((uint)((common).s3))) % group]).s0))))))) % 5); k80 < 8; k80 += 1 + reach) {
                    if (1) vstore4(((uint4)((uint)((v1)))), (i + reach) % n, out1);
                    atomic_add(&tally[(uint)(4 + (int)get_group_id(0)) % 8], ((uint)(((shared[group - 1 - l]).sd))));
                    if (1) ((global uint4 *)out1)[(i + reach) % n] = ((uint4)(((uint4)((uint)((v2)))) > ((uint4)(((shared[l > 0 ? l - 1 : l]).s40b3))) ? ((uint4)(((v0).s0110))) : ((uint4)(((uint4)((uint)3594742740ul))))));
                }
            }
        }
    }
    else {
        v2 = ((ushort)((ushort)((((ulong)((ulong)((reach < n ? vload4(reach, in0) : ((long4)((long)14ul))).s3)))))));
    }
    SYNC;
    for (int k = l; k < 64; k += group) MIX(tally[k]);
    SYNC;
    v2 = (ushort)((uint)(v2) + (uint)(((ushort)(((ushort)((ushort)((n)))) < ((ushort)((ushort)((edge < n ? vload4(edge, in0) : ((long4)((long)1ul))).s0))) ? ((ushort)((ushort)((n)))) : ((ushort)((ushort)(((int)get_group_id(0)))))))));
    v0 = ((uint2)(((v0))));
    MIX(v0.s0);
    MIX(v0.s1);
    MIX(v1);
    MIX(v2);
    MIX(u);
    {
        uint16 v0 = shared[l];
        MIX(v0.s0);
        MIX(v0.s1);
        MIX(v0.s2);
        MIX(v0.s3);
        MIX(v0.s4);
        MIX(v0.s5);
        MIX(v0.s6);
        MIX(v0.s7);
        MIX(v0.s8);
        MIX(v0.s9);
        MIX(v0.sa);
        MIX(v0.sb);
        MIX(v0.sc);
        MIX(v0.sd);
        MIX(v0.se);
        MIX(v0.sf);
    }
    results[i] = trace;
}
