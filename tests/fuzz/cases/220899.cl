// seed 220899, settings 0, width 0, version 120, reloaded 0, dimensions 1
// lanes: 1 16 2 1 1 1 1 1 1 1 1
// launch: global 128 1 1, local 32 1 1, offset 2147483604 0 0, n 128, reach 8, stop 0, edge 4294967291, sampler 0, side 0, aliased 0
// launch: global 128 1 1, local 32 1 1, offset 2147483604 0 0, n 128, reach 8, stop 0, edge 4294967291, sampler 0, side 1, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define MIX_FLOAT(v) MIX(v == v ? as_uint(v) : 1)
#define MIX_DOUBLE(v) MIX(v == v ? as_ulong(v) : 1)
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define JOIN(a, b) (a + b)
typedef int index;
#define ID(axis) ((uint)get_global_id(axis) - (uint)get_global_offset(axis))
#define SWEEP 1
#define PARAMETERS global const float *in0, global const char *in1, global const double *in2, global int *out0, global double *out1, global float *swept, global uint *counters, global uint *results, int n, int reach, uint edge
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
    local float shared[256];
    shared[l] = (float)((char)(i * 37));
    SYNC;
    uint u = edge;
    uint common = (uint)((char)reach);
    float v0 = ((float)(4.11f));
    long v1 = ((long)((long)13614504714632910694ul));
    v0 = (float)((1 ? in1[(min((int)i + 7, n - 1)) * 16 + 10] : ((char)((char)7ul))));
    v1 = ((long)((long)((i + 1 < n ? in1[(i + 1) * 16 + 14] : ((char)((char)11ul))))));
    MIX_FLOAT(v0);
    {
        float t = ((float)(((float)(0.57f))));
        SYNC;
        shared[l] = t;
        SYNC;
    }
    for (int k21 = 0, last = ((l + n) & 7); k21 < last; k21++) {
        for (int k27 = 0, last = (int)(((uint)(((uint)((uint)17ul)))) % 5); k27 < last; k27++) {
            if (((int)i != (int)i && ((int)get_local_size(0) & 8))) break;
        }
    }
    if (((int)get_group_id(0) & 5)) {
        v0 = ((float)(fmax(((float)((float)((1 ? in1[(reach % n) * 16 + 8] : ((char)((char)121ul)))))), ((float)((float)((1 ? in2[(n - 1) + 0 * n] : ((double)(-3.25f))))))) + 0));
    }
    if (2 == (n - reach)) {
        for (int k56 = 0, last = 7; k56 < last; k56++) {
            MIX_FLOAT(v0);
            if (((short)(((short)((short)32768ul)))) != ((short)((short)((u))))) {
                {
                    long d = ((long)(((v1))));
                    if (d > 0) v1 /= d;
                }
                {
                    float t = ((float)(fmax(((float)(((float)(0.0f)))), ((float)((float)((((int)i >= (int)k56 ? 5 : (int)get_local_id(0))))))) + 0));
                    SYNC;
                    shared[l] = t;
                    SYNC;
                }
            }
            else {
                if ((uint)i + edge < n) out1[((uint)i + edge)] = ((double)(((double)(((double)(0.76f)))) * ((double)((double)((v0))))));
            }
        }
    }
    else {
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    v0 = ((float)((float)((((uchar)(convert_uchar_sat((shared[(uint)reach % group]))))))));
    {
        float t = ((float)(((float)((float)((4)))) + ((float)(((v0))))));
        SYNC;
        shared[l] = t;
        SYNC;
    }
    switch (((reach & (16 - 1)) * reach) & 3) {
        case 0: {
            {
                int k107 = 0;
                do {
                    for (int k109 = 0, last = reach; k109 < last; k109++) {
                        if (i == reach) out0[(n - 1)] = ((int)((int)((v1))));
                    }
                }
                while (++k107 < (l & 7));
                trace += k107;
            }
            v1 = ((long)(((v1))));
        }
        break;
        case 1: {
            trace = trace * 31 + 120;
        }
        case 2: {
            v1 = (long)((ulong)(v1) + (ulong)(((long)((long)(abs(((long)(convert_long_sat((reach))))))))));
        }
        break;
        default: {
            if ((64 & 5)) trace++;
        }
    }
    v1 = ((long)(clz(((long)(convert_long_sat((v0)))))));
    if ((i < n - reach && i <= 32)) {
        MIX_FLOAT(v0);
        results[i] = trace;
        return;
    }
    MIX_FLOAT(v0);
    MIX(v1);
    MIX(u);
    {
        float v0 = shared[l];
        MIX_FLOAT(v0);
    }
    results[i] = trace;
}
