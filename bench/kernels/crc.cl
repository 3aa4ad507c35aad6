// The CRC-32 of many short messages, a byte at a time through a table.
// cpu: 65536 64 in:u32:2097152 in:u32:256 out:u32:65536 128
// gpu: 2097152 64 in:u32:67108864 in:u32:256 out:u32:2097152 128
#define ARGS global const uchar *messages, global uint *table, global uint *sums, int length
kernel void setup(ARGS) {
    uint entry = get_global_id(0);
    if (entry >= 256) return;
    for (int bit = 0; bit < 8; bit++) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320 : 0);
    table[get_global_id(0)] = entry;
}
kernel void run(ARGS) {
    global const uchar *message = messages + get_global_id(0) * length;
    uint crc = ~0u;
    for (int i = 0; i < length; i++) crc = crc >> 8 ^ table[(crc ^ message[i]) & 255];
    sums[get_global_id(0)] = ~crc;
}
