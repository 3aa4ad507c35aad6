// Kernels that must give the same results from source and through SPIR-V. Each work-item has a row of `out`.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF

#define ROW 64
#define START                                                                                                          \
    uint id = get_global_id(0);                                                                                        \
    global uint *next = out + id * ROW
#define PUT(value) *next++ = (value)
#define PUT_REAL(value) PUT(as_uint(value))

kernel void numbers(global uint *out) {
    START;
    int n = (int)(id * 2654435761u);
    float x = (int)id - 20.25f, whole;
    float4 v = (float4)(x, 1.5f, x * x, -3);
    int4 exponents;
    PUT_REAL(sin(x) + exp(x / 8) + pown(x, 3) + ldexp(x, 4));
    PUT_REAL(fract(x, &whole));
    PUT_REAL(whole + frexp(v, &exponents).z);
    PUT(exponents.z + ilogb(x));
    PUT_REAL(dot(v, v.wzyx) + length(v.xyz) + cross(v.xyz, v.zwx).y);
    PUT_REAL(clamp(v, -2.0f, 2.0f).x + step(0.0f, v).x + fmax(v, 1.0f).z);
    PUT_REAL((float)(sqrt(fabs((double)x)) + (half)x * (half)0.5f));
    PUT(min(n, 7) + 3 * min((uint)n, 1u << 31));
    PUT(mul_hi(n, 12345) + mul_hi((uint)n, 54321u) + clz(id) + popcount(n) + rotate(n, 5));
    PUT(add_sat((char)n, (char)100) + abs_diff(n, 9) + upsample((char)n, (uchar)id));
    PUT(n / 7 + n % 5 + (uint)n / (id + 1) + (n >> 3) + ((uint)n >> 3));
    PUT(convert_uchar_sat(n >> 20) + convert_int_rtp(x) + convert_ushort_sat_rte(x * 7));
    PUT_REAL(convert_float_rtz(n));
    PUT_REAL(shuffle(v, (uint2)(id, 2)).x + select(v, v.wzyx, (int4)(n)).x + v[id & 3]);
    PUT(isnan(x) + 2 * signbit(x) + 4 * any(v > 100) + 8 * all(v < 100));
    vstore_half_rtp(x / 4 + 0.001f, 0, (global half *)next);
    PUT_REAL(vload_half(0, (global half *)next));
    vstore3(as_uint3(v.xyz), 0, next);
    next[3] = vload2(0, next).y;
}

typedef struct __attribute__((packed)) {
    char tag;
    int value;
} packed;

constant short TABLE[] = {3, -1, 4, -1, 5, 9, -2, 6};
global int base[2] = {100, 200};

static int sum(const int *values, int count) {
    int total = 0;
#pragma unroll 2
    for (int i = 0; i < count; i++) total += values[i];
    return total;
}

kernel __attribute__((reqd_work_group_size(32, 1, 1))) void memory(global uint *out) {
    local int tile[32], total;
    local uint copy[4];
    local packed records[32];
    START;
    uint place = get_local_id(0);
    int own[5] = {1, 2, 3, 4, 5};
    own[id % 5] = TABLE[id % 8];
    tile[place] = id;
    records[place].value = id * 1000;
    if (!place) total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total, id);
    PUT(sum(own, 5) + sum(tile, place) + sum(base, 2) + records[31 - place].value);
    PUT(get_group_id(0) + 10 * get_num_groups(0) + 100 * get_local_size(0) + 10000 * get_work_dim());
    switch (id % 7) {
    case 1:
    case 4: PUT(11); break;
    case 2: PUT(id); break;
    default: PUT(to_local((int *)tile) != 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    event_t event = async_work_group_strided_copy(copy, out + (id - place) * ROW, 4, ROW, 0);
    wait_group_events(1, &event);
    PUT(total + copy[id % 4]);
    atomic_xchg(next, 5);
    next[1] = atomic_cmpxchg(next, id % 8, 77);
    atomic_min((global int *)next + 2, 3 - (int)id);
    atomic_fetch_max_explicit((global atomic_uint *)next + 3, -id, memory_order_acq_rel, memory_scope_device);
}

kernel void groups(global uint *out) {
    START;
    int n = (int)(id * 2654435761u) >> 8;
    uint lane = get_sub_group_local_id();
    PUT(lane + 100 * get_sub_group_id() + 10000 * get_sub_group_size());
    PUT(work_group_reduce_min(n) + work_group_scan_exclusive_max((uint)n) + work_group_broadcast(n, 3));
    PUT(work_group_any(id == 5) != 0);
    PUT(sub_group_scan_inclusive_add(n) + sub_group_broadcast(n, 1) + (sub_group_all(id > 2) != 0));
    PUT_REAL(sub_group_reduce_max((float)n));
    PUT(sub_group_shuffle_xor(n, 1) + sub_group_shuffle(n, 2) + sub_group_clustered_reduce_add(n, 2));
    PUT(sub_group_ballot_bit_count(sub_group_ballot(n > 0)) + get_sub_group_lt_mask().x);
    if (id % 3) PUT(sub_group_non_uniform_reduce_min(n) + sub_group_broadcast_first(id) + (sub_group_elect() != 0));
}

constant sampler_t WRAPS = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;

// The image has signed bytes.
kernel void images(global uint *out, read_only image2d_array_t in, sampler_t clamps, write_only image2d_t result) {
    START;
    PUT(read_imagei(in, WRAPS, (float4)(id / 4.0f + 0.1f, 0.6f, 1, 0)).y);
    PUT(read_imagei(in, clamps, (int4)((int)id - 2, 1, 0, 0)).z);
    PUT(read_imagei(in, (int4)(id % 4, 0, 1, 0)).x);
    PUT(get_image_width(in) + 10 * get_image_height(in) + 100 * get_image_array_size(in));
    PUT(get_image_channel_order(in) << 4 | get_image_channel_data_type(in) & 15); // Clang leaves out CLK_SNORM_INT8
    write_imagei(result, (int2)(id, 0), (int4)(-7, id * 10, -10 * (int)id, 1));
}
