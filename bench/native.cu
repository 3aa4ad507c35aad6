// Three kernels of kernels/ in CUDA C, with the same sizes and timed in the same way: from the launch to the end of a
// wait. Prints the milliseconds of each.
#include "timing.h"

enum { TILE = 16, ORDER = 2048, BODIES = 65536, OPTIONS = 33554432, BLOCK = 256, RUNS = 51 };

__global__ void gemm_tiled(const float *a, const float *b, float *c, int n) {
    __shared__ float ta[TILE][TILE], tb[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int t = 0; t < n; t += TILE) {
        ta[y][x] = a[row * n + t + x];
        tb[y][x] = b[(t + y) * n + col];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += ta[y][k] * tb[k][x];
        __syncthreads();
    }
    c[row * n + col] = sum;
}

__global__ void nbody(const float4 *bodies, float4 *forces, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 self = bodies[i], force = {};
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
        float inverse = rsqrtf(x * x + y * y + z * z + 0.01f), scale = other.w * inverse * inverse * inverse;
        force.x += x * scale;
        force.y += y * scale;
        force.z += z * scale;
    }
    forces[i] = force;
}

__device__ float normal_cdf(float d) {
    float k = 1 / (1 + 0.2316419f * fabsf(d));
    float tail = 0.39894228f * expf(-0.5f * d * d) * k *
                 (0.31938153f + k * (-0.35656378f + k * (1.78147794f + k * (-1.82125598f + k * 1.33027443f))));
    return d > 0 ? 1 - tail : tail;
}

__global__ void options(const float *a, const float *b, const float *c, float *call) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float spot = 10 + 20 * a[i], strike = 10 + 20 * b[i], years = 0.25f + 5 * c[i], spread = 0.3f * sqrtf(years);
    float d = (logf(spot / strike) + 0.065f * years) / spread;
    call[i] = spot * normal_cdf(d) - strike * expf(-0.02f * years) * normal_cdf(d - spread);
}

static float *random_array(size_t count) {
    float *values = (float *)malloc(count * sizeof *values), *array;
    for (size_t i = 0; i < count; i++) values[i] = (float)drand48();
    CHECK(cudaMalloc(&array, count * sizeof *array));
    CHECK(cudaMemcpy(array, values, count * sizeof *array, cudaMemcpyHostToDevice));
    free(values);
    return array;
}

template <typename Launch> static void report(const char *name, Launch launch) {
    double seconds = MEDIAN_OF(RUNS, launch(); CHECK(cudaGetLastError()); CHECK(cudaDeviceSynchronize()));
    printf("%s %.4g\n", name, 1e3 * seconds);
}

int main() {
    float *a = random_array(OPTIONS), *b = random_array(OPTIONS), *c = random_array(OPTIONS);
    float *out = random_array(OPTIONS);
    const dim3 tiles(ORDER / TILE, ORDER / TILE), tile(TILE, TILE);
    report("gemm_tiled", [&] { gemm_tiled<<<tiles, tile>>>(a, b, out, ORDER); });
    report("nbody", [&] { nbody<<<BODIES / BLOCK, BLOCK>>>((float4 *)a, (float4 *)out, BODIES); });
    report("options", [&] { options<<<OPTIONS / BLOCK, BLOCK>>>(a, b, c, out); });
}
