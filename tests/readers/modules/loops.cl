// Work-items count those that are with them, on their ways out of loops and after those. `turn` is a work-item's id
// modulo 4, so on a way out it meets a quarter of its sub-group.
#define COUNT(i) counts[i] = 4 * sub_group_non_uniform_reduce_add(1) / get_max_sub_group_size()

kernel void count(global int *counts) {
    int turn = get_local_id(0) % 4;
    counts += 12 * get_global_id(0);
    for (;;)
        if (turn == sub_group_broadcast_first(turn)) {
            COUNT(0);
            break;
        }
    COUNT(1);
    for (int i = 0; i < 9; i++)
        if (i == turn || i > 7) {
            COUNT(2);
            break;
        }
    COUNT(3);
    while (true) {
        if (turn != sub_group_broadcast_first(turn)) continue;
        COUNT(4);
        break;
    }
    COUNT(5);
    for (int outer = 0; outer < 2; outer++) {
        int left = turn;
        do {
            if (!left) {
                for (int i = 0; i < 2; i++) COUNT(6);
                break;
            }
        } while (left--);
        while (left < turn) left++;
        COUNT(7);
    }
    __attribute__((opencl_unroll_hint(1))) for (int i = 0; i < 9; i++)
        if (i == turn) {
            COUNT(8);
            break;
        }
    COUNT(9);
    COUNT(11);
    for (int i = 0; i < 9; i++)
        if (i == turn) {
            COUNT(10);
            return;
        }
    counts[10] = 0;
}
