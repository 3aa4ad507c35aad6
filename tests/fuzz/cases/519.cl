// seed 519, settings 0, width 0, version 120, reloaded 0, dimensions 2
// lanes: 16 1 3 1 1 16 1 1 1 1 1
// launch: global 18 32 1, local 2 16 1, offset 0 0 0, n 541, reach 8, stop 0, edge 4294967292, sampler 0, side 0, aliased 0
// launch: global 18 32 1, local 2 16 1, offset 0 0 0, n 541, reach 8, stop 0, edge 4294967292, sampler 0, side 1, aliased 0
// launch: global 11 32 1, local 1 32 1, offset 0 0 0, n 298, reach 7, stop 0, edge 4294967284, sampler 0, side 0, aliased 0
// launch: global 11 32 1, local 1 32 1, offset 0 0 0, n 298, reach 7, stop 0, edge 4294967284, sampler 0, side 1, aliased 0
// launch: global 4 32 1, local 2 16 1, offset 0 0 0, n 128, reach 9, stop 0, edge 4294967295, sampler 0, side 0, aliased 0
// launch: global 4 32 1, local 2 16 1, offset 0 0 0, n 128, reach 9, stop 0, edge 4294967295, sampler 0, side 1, aliased 0
// launch: global 4 32 1, local 1 32 1, offset 0 0 0, n 94, reach 8, stop 0, edge 4294967268, sampler 0, side 0, aliased 0
// launch: global 4 32 1, local 1 32 1, offset 0 0 0, n 94, reach 8, stop 0, edge 4294967268, sampler 0, side 1, aliased 0
// launch: global 68 6 1, local 17 3 1, offset 0 0 0, n 404, reach 9, stop 0, edge 4294967288, sampler 0, side 0, aliased 0
// launch: global 68 6 1, local 17 3 1, offset 0 0 0, n 404, reach 9, stop 0, edge 4294967288, sampler 0, side 1, aliased 0
// launch: global 99 7 1, local 9 7 1, offset 0 0 0, n 647, reach 7, stop 0, edge 4294967261, sampler 0, side 0, aliased 0
// launch: global 99 7 1, local 9 7 1, offset 0 0 0, n 647, reach 7, stop 0, edge 4294967261, sampler 0, side 1, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define LENGTH (1 + 4 - 1)
typedef int index;
#define ID(axis) get_global_id(axis)
#define SWEEP 16
#define PARAMETERS global const ushort *restrict in0, global const long *restrict in1, global const int *restrict in2, global long *restrict out0, global char *restrict out1, global ushort *restrict swept, global uint *counters, global uint *restrict results, int n, int reach, uint edge
#define ARGUMENTS in0, in1, in2, out0, out1, swept, counters, results, n, reach, edge
#define IDS index x = ID(0), y = ID(1), width = get_global_size(0), height = get_global_size(1), items = width * height * get_global_size(2), i = y * width + x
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
    uint u = edge;
    int common = (int)((char)reach);
    uchar p[LENGTH], q[LENGTH], *chosen = p;
    for (int k = 0; k < LENGTH; k++) p[k] = (uchar)((char)(l + k)), q[k] = (uchar)((char)k);
    uint v0 = ((uint)((uint)17ul));
    short v1 = ((short)((short)27880ul));
    uint v2 = ((uint)((uint)993950636ul));
    char v3 = ((char)((char)16ul));
    v0 = (uint)(((int)i));
    v1 = (short)(((int)i));
    v2 = (uint)((i > 0 && i < n ? in1[(i - 1)] : ((long)((long)18ul))));
    v3 = (char)((1 ? in2[(n - 1) * 3 + 1] : ((int)((int)2766958824ul))));
    if (i < n) out0[(i)] = ((long)((long)((v2))));
    v0 = ((uint)((uint)((common))));
    for (long k23 = reach; k23 > 0; k23--) {
        if ((((uint)((uint)((edge < n ? in1[(edge)] : ((long)((long)18446744073709551614ul)))))) & 4)) {
            v3 = ((char)((char)((uint)(((char)((char)((p[(uint)3 % LENGTH]))))) + (uint)(((char)((char)((v1))))))));
            chosen = ((int)(((int)((int)941389795ul)))) < ((int)(((int)((int)15ul)))) ? p : q;
        }
        else {
            {
                int k43 = 0;
                while (k43++ < 5 && ((long)((long)((u)))) < ((long)((long)((u))))) {
                    for (int k50 = 0, last = (2 & 3); k50 < last; k50++) {
                        if ((int)k50 % 3 == 1) break;
                        {
                            uint d = ((uint)(((uint)((uint)4229978478ul))));
                            if (d > 0) v2 /= d;
                        }
                        v0 = ((uint)((uint)((uint)(((uint)((uint)(((int)i))))) + (uint)(((uint)(((u))))))));
                        v2 = (uint)((uint)(v2) + (uint)(((uint)(((uint)((uint)((common)))) > ((uint)(((uint)((uint)0ul)))) ? ((uint)((uint)((1 ? in2[((int)k50 % n) * 3 + 2] : ((int)((int)3ul)))))) : ((uint)(((uint)((uint)2147483647ul))))))));
                    }
                }
                trace += k43;
            }
            trace = trace * 31 + 75;
        }
        if (((int)(((int)((int)4ul)))) >= ((int)(((edge < n ? in2[(edge) * 3 + 0] : ((int)((int)2147483648ul))))))) {
            trace = trace * 31 + 82;
        }
        else {
            if (i < n) out0[(i)] = ((long)(rotate(((long)((long)((i < n ? out1[(i)] : ((char)((char)90ul)))))), ((long)((long)((ulong)(((long)((long)((q[6 % LENGTH]))))) - (ulong)(((long)((long)(((int)i)))))))))));
        }
    }
    MIX(v0);
    MIX(v1);
    MIX(v2);
    MIX(v3);
    MIX(u);
    for (int k = 0; k < LENGTH; k++) {
        uchar v0 = k & 1 ? q[k] : p[k];
        MIX(v0);
    }
    results[i] = trace;
}
