// Random walks that end at a wall, driven by a counter-based generator of wide multiplications.
// cpu: 65536 auto out:u32:65536 64
// gpu: 16777216 256 out:u32:16777216 64
uint2 random_pair(uint2 counter, uint key) {
    for (int round = 0; round < 10; round++, key += 0x9e3779b9)
        counter = (uint2)(mul_hi(counter.x, 0xd256d193u) ^ counter.y ^ key, counter.x * 0xd256d193u);
    return counter;
}
kernel void run(global uint *lifetimes, int limit) {
    uint walker = get_global_id(0);
    int x = 0, y = 0, step = 0;
    while (step < limit && x * x + y * y < 640 * 640) {
        uint2 bits = random_pair((uint2)(step++, walker), 12345);
        x += (int)(bits.x >> 24) - 128;
        y += (int)(bits.y >> 24) - 128;
    }
    lifetimes[walker] = step << 16 | ((x ^ y) & 0xffff);
}
