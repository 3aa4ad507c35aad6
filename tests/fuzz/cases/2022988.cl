// seed 2022988, settings 0, width 32, version 120, reloaded 0, dimensions 1
// inexact
// lanes: 2 1 1 1 1 2 1 1 1 1 1
// launch: global 56 1 1, local 8 1 1, offset 0 0 0, n 2, reach 3, stop 0, edge 4294967266, sampler 0, side 0, aliased 0
// launch: global 56 1 1, local 8 1 1, offset 0 0 0, n 2, reach 3, stop 0, edge 4294967266, sampler 0, side 1, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define MIX_FLOAT(v) MIX(v == v ? as_uint(v) : 1)
#define MIX_DOUBLE(v) MIX(v == v ? as_ulong(v) : 1)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define JOIN(a, b) (uint)((uint)(a) + (uint)(b))
typedef int index;
#define ID(axis) get_global_id(axis)
#define SWEEP 2
#define PARAMETERS global const float *in0, global const uchar *in1, global const uint *in2, global int *out0, global float *out1, global float *swept, global uint *counters, global uint *results, int n, int reach, uint edge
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
    ushort common = (ushort)((char)reach);
    int v0 = ((int)((int)1ul));
    double v1 = ((double)(-3.98f));
    v0 = (int)((1 ? in1[(min((int)i + 6, n - 1))] : ((uchar)((uchar)3ul))));
    {
        int k13 = 0;
        if ((l & 4)) goto side13;
        top13: {
            if (i < n) out1[(n - 1 - i)] = ((float)(((float)(((float)((float)((v1)))) + ((float)((float)((v0)))))) * ((float)(((float)((float)((shared[group - 1 - l])))) == ((float)((float)((v1)))) ? ((float)((float)((v1)))) : ((float)((float)((v0))))))));
        }
        side13: {
            v1 = ((double)(((double)((double)((shared[(uint)reach % group])))) * ((double)((double)((edge < n ? in2[(edge)] : ((uint)((uint)1560522334ul))))))));
            v0 = ((int)(((min(((int)i * reach), (int)i)))));
            for (int k48 = 0, last = ((reach + (int)get_local_size(0)) & 3); k48 < last; k48++) {
                if (isfinite(((float)((float)((shared[group - 1 - l])))))) break;
                for (int k59 = 0, last = reach; k59 < last; k59++) {
                    v0 = ((int)(((int)((int)((u)))) >> 3));
                }
                if (((int)k48 & 4)) continue;
            }
            for (index k69 = i; k69 < n * SWEEP; k69 += items) {
                swept[k69] = 16 % 3 == 1 ? in0[k69] : ((float)(((float)((float)((v0)))) / ((float)((float)(((ulong)get_global_id(0)))))));
                {
                    v0 = ((int)(select(((int)((int)(((ulong)(int)((uint)(int)i + edge))))), ((int)(convert_int_sat((v1)))), ((int)((((int)i)))))));
                }
            }
            if ((i ^ 1) < n) out0[(i ^ 1)] = ((int)(convert_int_sat((v1))));
        }
        if (++k13 < (int)(((uint)(((uint)(convert_uint_sat((v1)))) <= ((uint)((uint)((v0)))) ? ((uint)(((uint)((uint)8ul)))) : ((uint)(((u)))))) % 5)) goto top13;
    }
    switch (((uint)(((uint)((uint)16ul)))) % 7) {
        case 1: case 4: {
            v1 = ((double)(fmod(((double)((double)((edge < n ? in2[(edge)] : ((uint)((uint)17ul)))))), ((double)((double)((shared[((uint)(((edge < n ? in2[(edge)] : ((uint)((uint)18ul)))))) % group])))))));
        }
        break;
        case 2: trace++;
        case 3: trace *= 3;
        case 5: {
            common = ((ushort)((ushort)((uint)(((ushort)(convert_ushort_sat((1 ? in0[(n - 1) * 2 + 1] : ((float)(-0.46f))))))) << (uint)(((ushort)((ushort)((shared[(uint)1 % group]))))))));
            if ((i ^ 1) < n) out0[(i ^ 1)] = ((int)((int)((uint)(((int)(((int)((int)2147483647ul))))) * (uint)(((int)(((v0))))))));
        }
    }
    {
        uint t = ((uint)((uint)((uint)(((uint)(convert_uint_sat((v1))))) - (uint)(((uint)(mul_hi(((uint)(convert_uint_sat((v1)))), ((uint)((uint)((v0)))))))))));
        SYNC;
        shared[l] = t;
        SYNC;
    }
    v1 = ((double)(((double)((double)((i < n ? in2[(n - 1 - i)] : ((uint)((uint)2147483648ul)))))) * ((double)(((double)(-0.50f))))));
    v1 = ((double)(log(((double)((double)((i % 2 && i / 2 < n ? in1[(i / 2)] : ((uchar)((uchar)13ul)))))))));
    MIX(v0);
    MIX_DOUBLE(v1);
    MIX(u);
    {
        uint v0 = shared[l];
        MIX(v0);
    }
    results[i] = trace;
}
