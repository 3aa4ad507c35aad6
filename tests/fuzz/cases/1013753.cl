// seed 1013753, settings 0, width 4, version 120, reloaded 0, dimensions 1
// lanes: 1 1 1 2 16 1 1 1 1 1 1
// launch: global 34 1 1, local 17 1 1, offset 0 0 0, n 34, reach 5, stop 0, edge 4294967276, sampler 0, side 0, aliased 0
// launch: global 34 1 1, local 17 1 1, offset 0 0 0, n 34, reach 5, stop 0, edge 4294967276, sampler 0, side 1, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define JOIN(a, b) (uint)((uint)(a) + (uint)(b))
#define LENGTH (4 + 3 - 1)
typedef int index;
#define ID(axis) get_global_id(axis)
#define SWEEP 1
#define PARAMETERS global const uchar *in0, global const long *in1, global const uint *in2, global ushort *out0, global short *out1, global uchar *swept, global uint *counters, global uint *results, int n, int reach, uint edge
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
    local uint shared[256];
    shared[l] = (uint)((char)(i * 37));
    SYNC;
    uint u = edge;
    short common = (short)((char)reach);
    ushort p[LENGTH], q[LENGTH], *chosen = p;
    for (int k = 0; k < LENGTH; k++) p[k] = (ushort)((char)(l + k)), q[k] = (ushort)((char)k);
    ulong v0 = ((ulong)((ulong)9223372036854775807ul));
    int v1 = ((int)((int)1ul));
    int v2 = ((int)((int)1ul));
    v0 = (ulong)(((i ^ 1) < n ? in0[(i ^ 1)] : ((uchar)((uchar)18446744073709551613ul))));
    v1 = convert_int_sat((i >= reach && i - reach < n ? in2[(i - reach)] : ((uint)((uint)2468503198ul))));
    v2 = ((reach));
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    chosen = ((uint)(convert_uint_sat((v2)))) != ((uint)((uint)((p[((uint)(((uint)((uint)5ul)))) % LENGTH])))) ? p : q;
    {
        uint t = ((uint)((uint)((uint)(((uint)((uint)((edge < n ? in0[(edge)] : ((uchar)((uchar)171ul))))))) - (uint)(((uint)(((uint)((uint)8ul))))))));
        SYNC;
        shared[l] = t;
        SYNC;
    }
    {
        uint t = ((uint)(((uint)((uint)((v1)))) <= ((uint)((uint)((v1)))) ? ((uint)((uint)((v2)))) : ((uint)((uint)((q[3 % LENGTH]))))));
        SYNC;
        shared[l] = t;
        SYNC;
    }
    u = u * 5 + ((uint)((uint)((common))));
    p[(uint)(int)get_group_id(0) % LENGTH] = ((ushort)((ushort)((shared[group - 1 - l]))));
    u = u * 5 + ((uint)(((uint)((uint)0ul))));
    {
        uint t = ((uint)((uint)((uint)(((uint)(((uint)((uint)16ul))))) - (uint)(((uint)((uint)((1 ? out0[(n - 1 - i) * 2 + 0] : ((ushort)((ushort)5387ul))))))))));
        bool writes = reach & 1;
        SYNC;
        if (writes) shared[group - 1 - l] = t;
        SYNC;
    }
    {
        ulong d = ((ulong)(((ulong)((ulong)((v2)))) ^ ((ulong)((ulong)((q[1 % LENGTH]))))));
        if (d > 0) v0 /= d;
    }
    if (i >= reach && i - reach < n) out1[(i - reach) * 16 + 10] = ((short)(((short)((short)5ul))));
    MIX(v0);
    MIX(v1);
    MIX(v2);
    MIX(u);
    for (int k = 0; k < LENGTH; k++) {
        ushort v0 = k & 1 ? q[k] : p[k];
        MIX(v0);
    }
    {
        uint v0 = shared[l];
        MIX(v0);
    }
    results[i] = trace;
}
