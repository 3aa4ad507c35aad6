// seed 3003938, settings 0, width 64, version 120, reloaded 0, dimensions 2
// lanes: 1 3 1 4 1 1 1 1 1 1 1
// launch: global 64 4 1, local 16 4 1, offset 0 0 0, n 233, reach 2, stop 0, edge 4294967271, sampler 0, side 0, aliased 0
// launch: global 64 4 1, local 16 4 1, offset 0 0 0, n 233, reach 2, stop 0, edge 4294967271, sampler 0, side 1, aliased 0
#pragma OPENCL FP_CONTRACT OFF
#define MIX(v) trace = trace * 31 + (uint)(v) + (uint)((ulong)(v) >> 32) * 7
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define JOIN(a, b) as_uchar4(as_uchar4(a) + as_uchar4(b))
struct record {
    char tag;
    int fields[3];
    int count;
}
;
struct record turn(struct record r, int field) {
    r.fields[r.count & 1] = field;
    r.tag ^= 1;
    return r;
}
typedef int index;
#define ID(axis) get_global_id(axis)
#define SWEEP 1
#define PARAMETERS global const char *in0, global const ulong *in1, global const short *in2, global uchar *out0, global short *out1, global char *swept, global uint *counters, global uint *results, int n, int reach, uint edge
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
    local uchar4 shared[256];
    shared[l] = (uchar4)((char)(i * 37));
    SYNC;
    uint u = edge;
    ushort4 common = (ushort4)((char)reach);
    struct record r, s;
    r.tag = r.count = 0;
    r.fields[0] = r.fields[1] = r.fields[2] = 1;
    s = r;
    s.count = (int)get_local_id(1);
    short v0 = ((short)((short)32768ul));
    uint v1 = ((uint)((uint)2576533040ul));
    v1 = (uint)(((uint)i + edge < n ? in2[((uint)i + edge)] : ((short)((short)7ul))));
    if ((2 - (int)get_local_size(0)) != l) {
        v0 = ((short)(add_sat(((short)(((short)((short)3ul)))), ((short)(((1 ? in2[((uint)(int)get_group_id(0) % n)] : ((short)((short)32768ul)))))))));
        {
            int k29 = 0;
            while (k29++ < 5 && ((uint)((uint)((reach < n ? in0[(reach)] : ((char)((char)154ul)))))) < ((uint)((uint)((8))))) {
                if ((uint)i - 3 < n) out0[((uint)i - 3) * 4 + 0] = ((uchar)(((uchar)((uchar)((1 ? in0[(clamp((int)k29, 0, n - 1))] : ((char)((char)4ul)))))) % ((((uchar)((uchar)((v0)))) & (uchar)(63)) + (uchar)(1))));
                if ((((int)get_local_size(1) & 2) || (int)i % 3 == 1)) {
                    if ((((int)k29 | 5) & 6)) continue;
                    for (uint k57 = 6; k57 < 8; k57 += 1 + 7) {
                        if ((uint)i - 3 < n) out0[((uint)i - 3) * 4 + 0] = ((uchar)(((uchar)(convert_uchar_sat((v1)))) & ~((uchar)((uchar)((i < n ? vload3(i, in1) : ((ulong3)((ulong)9223372036854775807ul))).s1)))));
                        if ((int)get_local_size(1) % 3 == 1) continue;
                        s = turn((int)get_local_size(1) % 3 == 1 ? r : s, ((int)((int)((v1)))));
                    }
                }
                else {
                    v0 = ((short)(i < n - reach ? ((short)((short)((v1)))) : ((short)((short)((shared[group - 1 - l]).s1)))));
                }
            }
            trace += k29;
        }
    }
    else {
        if (((int)get_local_size(0) + 32) % 3 == 1) {
            ((n <= reach && i < 2) ? &r : &s)->fields[1] = ((int)((int)x > (int)i ? ((int)(((int)((int)2147483648ul)))) : ((int)((int)((u))))));
            if (1 < (int)i) {
                {
                    {
                        v0 = (short)((uint)(v0) + (uint)(((short)((short)((uint)(((short)(((1 ? in2[(((uint)(((uint)((uint)1197285625ul)))) % n)] : ((short)((short)3ul))))))) * (uint)(((short)((short)((reach))))))))));
                        v1 = ((uint)((uint)((reach))));
                    }
                    {
                        trace = trace * 31 + 123;
                    }
                    end109:;
                }
            }
            else if ((((uint)(((v1)))) & 64)) {
                trace = trace * 31 + 127;
            }
            else {
                if (i >= reach && i - reach < n) out1[(i - reach)] = ((short)((short)((v1))));
            }
        }
        else {
            {
                uint d = ((uint)(convert_uint_sat(((uint)i - 3 < n ? out0[((uint)i - 3) * 4 + 0] : ((uchar)((uchar)155ul))))));
                if (d != 0 && d != (uint)-1) v1 %= d;
            }
        }
    }
    {
        uint d = ((uint)((uint)((r.count))));
        if (d > 0) v1 /= d;
    }
    v1 = ((uint)((uint)(((int)get_global_id(0)))));
    MIX(v0);
    MIX(v1);
    MIX(u);
    {
        int v0 = s.fields[1];
        MIX(v0);
        MIX(r.count + s.tag * 3ul);
    }
    {
        uchar4 v0 = shared[l];
        MIX(v0.s0);
        MIX(v0.s1);
        MIX(v0.s2);
        MIX(v0.s3);
    }
    results[i] = trace;
}
