// What a search does on either side of its matrix product. From sm_61.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

constexpr int BLOCK = 4, WIDTH = 80, COLUMNS = WIDTH / BLOCK, WARP = 32;

__device__ u64 thread_index() { return (u64)blockIdx.x * blockDim.x + threadIdx.x; }

// The mean of each square of the observations, which together are one tall picture.
extern "C" __global__ void shrink(const u8* observations, u8* means, u64 count) {
    u64 index = thread_index();
    if (index >= count) return;
    const u8* corner = observations + index / COLUMNS * BLOCK * WIDTH + index % COLUMNS * BLOCK;
    u32 sum = 0;
    for (int y = 0; y < BLOCK; y++) {
        for (int x = 0; x < BLOCK; x++) sum += corner[y * WIDTH + x];
    }
    means[index] = sum / (BLOCK * BLOCK);
}

// Each byte less 128, as f16, from rows of `len` to rows that are `stride` apart.
extern "C" __global__ void centre(const u8* bytes, u16* halves, u64 count, u32 len, u32 stride) {
    u64 index = thread_index();
    if (index >= count) return;
    u16 half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(bytes[index] - 128.0f));
    halves[index / len * stride + index % len] = half;
}

// One warp for each row of products with a page of the archive, whose `filled` rows are numbered
// from `first`. It keeps the least score of the pages so far, and the number of the row that has it.
extern "C" __global__ void nearest(const float* products, const float* norms, float* scores,
                                   u32* numbers, u32 rows, u32 columns, u32 filled, u32 first) {
    u64 row = thread_index() / WARP;
    if (row >= rows) return;
    float least = __int_as_float(0x7F800000);
    u32 best = 0;
    for (u32 column = threadIdx.x % WARP; column < filled; column += WARP) {
        float score = norms[column] - 2 * products[row * columns + column];
        if (score < least) least = score, best = column;
    }
    for (int gap = WARP / 2; gap > 0; gap /= 2) {
        float score = __shfl_down_sync(~0u, least, gap);
        u32 column = __shfl_down_sync(~0u, best, gap);
        if (score < least) least = score, best = column;
    }
    if (threadIdx.x % WARP == 0 && (first == 0 || least < scores[row])) {
        scores[row] = least;
        numbers[row] = first + best;
    }
}
