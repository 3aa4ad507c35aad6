// 8-bit pixels: blends two RGBA pictures by the alpha of the first, and raises the saturation.
// cpu: 2097152 auto in:u32:2097152 in:u32:2097152 out:u32:2097152
// gpu: 67108864 256 in:u32:67108864 in:u32:67108864 out:u32:67108864
kernel void run(global const uchar4 *front, global const uchar4 *back, global uchar4 *out) {
    size_t i = get_global_id(0);
    int4 a = convert_int4(front[i]), b = convert_int4(back[i]);
    int3 colour = (a.xyz * a.w + b.xyz * (255 - a.w) + 127) / 255;
    int luma = (77 * colour.x + 150 * colour.y + 29 * colour.z) >> 8;
    out[i] = (uchar4)(convert_uchar3_sat(colour + (colour - luma) / 2), (uchar)max(a.w, b.w));
}
