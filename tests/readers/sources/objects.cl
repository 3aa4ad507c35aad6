// Images, samplers, events and atomics, for fuzz_source to mutate.
constant sampler_t NEAREST = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
typedef read_only image2d_t picture;

float4 fetch(picture image, sampler_t sampler, int2 at) { return read_imagef(image, sampler, at); }

kernel void objects(picture in, write_only image2d_t out, sampler_t given, volatile global int *count, global half *h) {
    const sampler_t linear = CLK_FILTER_LINEAR | CLK_NORMALIZED_COORDS_TRUE;
    local float tile[16];
    int2 at = {(int)get_global_id(0), get_image_width(in)};
    event_t copied = async_work_group_copy(tile, (global float *)h, 16, 0);
    wait_group_events(1, &copied);
    float4 sum = fetch(in, NEAREST, at) + fetch(in, given, at.yx) + read_imagef(in, linear, (float2)tile[1]);
    write_imagef(out, at, sum * vload_half(atomic_inc(count), h));
    *count = sub_group_reduce_add(at.x);
}
