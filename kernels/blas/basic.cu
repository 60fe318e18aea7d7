// Tiny products, and the copies that ready an operand for a faster kernel. From sm_61.
#include "product.cuh"

// One thread for each element of C. With k = 0 it only scales C, whatever the operands' type.
extern "C" __global__ void direct(const Product p) {
    i64 index = (i64)blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= (i64)p.m * p.n) return;
    int row = index / p.n, column = index % p.n;
    const float* a = (const float*)p.a.data + row * p.a.line_stride;
    const float* b = (const float*)p.b.data + column * p.b.line_stride;
    float sum = 0;
    for (int i = 0; i < p.k; i++) sum = fmaf(a[i * p.a.k_stride], b[i * p.b.k_stride], sum);
    store_one(p, row, column, sum);
}

struct Same {
    template <class T>
    INLINE T operator()(T value) const { return value; }
};

struct FromF16 {
    INLINE float operator()(u16 bits) const {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
};

struct FromBf16 {
    INLINE float operator()(u16 bits) const { return __uint_as_float((u32)bits << 16); }
};

constexpr int SIDE = 64, THREADS = 256;

// Copies one square of an operand into lines that are contiguous and `stride` apart. It goes by
// way of shared memory, so that both sides are coalesced even when it transposes.
template <class From, class To, class Convert>
INLINE void pack(Operand from, To* to, i64 stride, int lines, int k) {
    __shared__ To square[SIDE][SIDE + 4 / sizeof(To)];
    int line0 = blockIdx.x / ceil_div(k, SIDE) * SIDE, k0 = blockIdx.x % ceil_div(k, SIDE) * SIDE;
    int fast = threadIdx.x % SIDE;
#pragma unroll
    for (int pass = 0; pass < SIDE * SIDE / THREADS; pass++) {
        int slow = pass * (THREADS / SIDE) + threadIdx.x / SIDE;
        int line = from.k_stride == 1 ? slow : fast, i = from.k_stride == 1 ? fast : slow;
        i64 offset = (line0 + line) * from.line_stride + (k0 + i) * from.k_stride;
        bool inside = line0 + line < lines && k0 + i < k;
        square[line][i] = Convert()(inside ? __ldg((const From*)from.data + offset) : From(0));
    }
    __syncthreads();
#pragma unroll 4
    for (int line = threadIdx.x / SIDE; line < SIDE; line += THREADS / SIDE) {
        if (line0 + line < lines && k0 + fast < k) {
            to[(line0 + line) * stride + k0 + fast] = square[line][fast];
        }
    }
}

#define PACK(name, From, To, Convert)                                          \
    extern "C" __global__ void __launch_bounds__(THREADS)                      \
        name(const Operand from, To* to, i64 stride, int lines, int k) {       \
        pack<From, To, Convert>(from, to, stride, lines, k);                   \
    }

PACK(pack_16, u16, u16, Same)
PACK(pack_32, float, float, Same)
PACK(widen_f16, u16, float, FromF16)
PACK(widen_bf16, u16, float, FromBf16)
