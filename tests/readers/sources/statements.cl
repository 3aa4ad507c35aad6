// Control flow, vectors and macros, for fuzz_source to mutate.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define JOIN(a, b) a##b
#define SWAP(T, a, b) do { T t = a; a = b; b = t; } while (0)
#if defined(cl_khr_fp64) && __OPENCL_VERSION__ > 100
typedef double real;
#else
typedef float real;
#endif

kernel void flow(global float4 *v, global int *out, int n) {
    float4 a = v[0], b = (float4)(a.zw, 1.f, (float)n);
    int4 mask = a < b ? (int4)1 : as_int4(a) >> 2;
    SWAP(float2, a.lo, b.s31);
#pragma unroll 2
    for (int i = 0; i < n; i++) {
        switch (out[i] % 4) {
        case 0: continue;
        case 1: a.x += (real)i; break;
        default: goto done;
        }
        while (!any(mask) && --n) mask = -~mask;
    }
done:
    v[1] = JOIN(convert_, float4)(mask) * a + b[2];
    out[0] = ({ __typeof__(n) twice = n * 2; twice ?: 1; });
    printf("%d %v4hlf %s\n", n, a, "end");
}
