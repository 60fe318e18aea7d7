// What every matrix kernel shares. It includes no header, so NVRTC alone can compile it.
#pragma once

typedef long long i64;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define INLINE __device__ __forceinline__

// A or B, as lines of k elements: A's rows, or B's columns.
struct Operand {
    const void* data;
    // From one line to the next, and from one element of a line to the next. One of them is 1.
    i64 line_stride, k_stride;
};

// C = alpha * A * B + beta * C, with C in rows of n. `crates/blas/src/product.rs` has its twin.
struct Product {
    Operand a, b;
    float* c;
    i64 ldc;
    int m, n, k;
    float alpha, beta;
    int padding;
};

// The element types of the tensor cores.
enum class Type { F16, Bf16, Tf32 };

template <Type TYPE>
constexpr int BYTES = TYPE == Type::Tf32 ? 4 : 2;

INLINE int ceil_div(int a, int b) { return (a + b - 1) / b; }

INLINE u32 shared_address(const void* pointer) { return (u32)__cvta_generic_to_shared(pointer); }

// Numbers the tiles of C in bands of eight rows, so that blocks which run together share operands
// in the L2 cache. Returns the tile's column and row.
INLINE int2 tile_at(int index, int rows, int columns) {
    const int BAND = 8;
    int first_row = index / (BAND * columns) * BAND, within = index % (BAND * columns);
    int height = min(BAND, rows - first_row);
    return make_int2(within / height, first_row + within % height);
}

// Stores a sum if it lies within C. As in BLAS, a beta of zero reads nothing.
INLINE void store_one(const Product& p, int row, int column, float sum) {
    if (row < p.m && column < p.n) {
        float* c = p.c + row * p.ldc + column;
        *c = p.beta == 0 ? p.alpha * sum : fmaf(p.beta, *c, p.alpha * sum);
    }
}

// Stores a thread's sums, given each one's column and row. A copy in local memory lets that be a
// loop, which keeps the kernels small.
template <int COUNT, class Place>
INLINE void store_each(const Product& p, const float (&sums)[COUNT], Place place) {
    __align__(16) float copy[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++) copy[i] = sums[i];
#pragma unroll 4
    for (int i = 0; i < COUNT; i++) store_one(p, place(i).y, place(i).x, copy[i]);
}

// Whether a tile lies within C and can be overwritten `lanes` floats at a time.
INLINE bool is_plain_tile(const Product& p, int end_row, int end_column, int lanes) {
    bool aligned = p.ldc % lanes == 0 && (u64)p.c % (4 * lanes) == 0;
    return aligned && p.beta == 0 && end_row <= p.m && end_column <= p.n;
}

// Stores a warp's 16 rows of tensor core sums, which come four to a thread for each 8 columns.
template <int COLUMNS>
INLINE void store_fragments(const Product& p, int row, int column, const float (&sums)[COLUMNS / 2]) {
    bool plain = is_plain_tile(p, row + 16, column + COLUMNS, 2);
    row += threadIdx.x % 32 / 4;
    column += threadIdx.x % 4 * 2;
    if (plain) {
        float* c = p.c + row * p.ldc + column;
#pragma unroll
        for (int i = 0; i < COLUMNS / 2; i += 2) {
            *(float2*)(c + i % 4 * 4 * p.ldc + i / 4 * 8) =
                make_float2(p.alpha * sums[i], p.alpha * sums[i + 1]);
        }
    } else {
        store_each(p, sums, [&](int i) { return make_int2(column + i / 4 * 8 + i % 2, row + (i & 2) * 4); });
    }
}
