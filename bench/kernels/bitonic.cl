// A bitonic sort of 512 keys in each work-group: 45 exchange steps in local memory.
// cpu: 131072 256 in:u32:262144 out:u32:262144
// gpu: 8388608 256 in:u32:16777216 out:u32:16777216
kernel void run(global const uint *in, global uint *out) {
    local uint keys[512];
    uint l = get_local_id(0), first = 512 * get_group_id(0);
    keys[l] = in[first + l];
    keys[l + 256] = in[first + l + 256];
    for (uint size = 2; size <= 512; size *= 2)
        for (uint stride = size / 2; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint at = 2 * l - (l & (stride - 1));
            uint a = keys[at], b = keys[at + stride];
            if ((a > b) == ((at & size) == 0)) {
                keys[at] = b;
                keys[at + stride] = a;
            }
        }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first + l] = keys[l];
    out[first + l + 256] = keys[l + 256];
}
