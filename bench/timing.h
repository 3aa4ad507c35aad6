// What the benchmark programs share, whether they use OpenCL or CUDA.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

// Ends the program unless an OpenCL or CUDA call succeeds.
#define CHECK(call) check(call, #call, __FILE__, __LINE__)

static inline void check(int status, const char *call, const char *file, int line) {
    if (!status) return;
    fprintf(stderr, "%s:%d: %s: %d\n", file, line, call, status);
    exit(1);
}

static inline double seconds_on(clockid_t clock) {
    struct timespec t;
    clock_gettime(clock, &t);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

static inline double now(void) { return seconds_on(CLOCK_MONOTONIC); }

static inline int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static inline double median(double *samples, int count) {
    qsort(samples, count, sizeof *samples, ascending);
    return samples[count / 2];
}

// The median seconds of `count` runs of the statements, after one uncounted run.
#define MEDIAN_OF(count, ...)                                                                                          \
    ({                                                                                                                 \
        static double samples_[count];                                                                                 \
        for (int i_ = -1; i_ < (count); i_++) {                                                                        \
            double start_ = now();                                                                                     \
            __VA_ARGS__;                                                                                               \
            if (i_ >= 0) samples_[i_] = now() - start_;                                                                \
        }                                                                                                              \
        median(samples_, count);                                                                                       \
    })
