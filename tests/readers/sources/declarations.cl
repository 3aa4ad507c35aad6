// Types, attributes and initial values, for fuzz_source to mutate.
typedef struct __attribute__((packed)) pair {
    char tag;
    union {
        float real;
        uint bits[2];
    };
} pair;
enum colour { RED, GREEN = 4, BLUE };
constant pair PAIRS[] = {{'a', {1.f}}, [2] = {.tag = 3, .bits = {4, 5}}};
constant char NAME[] = "name";
extern constant int SIZE;
constant int SIZE = sizeof(pair) * vec_step(int3);

__attribute__((overloadable)) static float sqrt(pair p) { return sqrt(p.real); }
inline int first(const global int *__restrict p) { return *p; }
kernel void inner(global int *out);

kernel __attribute__((reqd_work_group_size(8, 1, 1))) __attribute__((vec_type_hint(float4))) void
outer(global int *out, constant float *in, local short *scratch, pair p, enum colour c) {
    local int shared[8] __attribute__((aligned(16)));
    private pair copy = (pair){BLUE, {in[0]}};
    shared[get_local_id(0)] = scratch[c] = first(out);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = sqrt(copy) + PAIRS[p.tag].bits[1] + NAME[shared[1]] + SIZE;
    inner(out);
}

kernel void inner(global int *out) { out[1]++; }
