// Tensor core products by `mma.sync`. From sm_80.
//
// Both operands must lie along k, with every line within whole pieces of 16 bytes. A block makes a
// square of C, and each of its four warps a quarter. Sizes along k are in bytes, which makes the
// three element types alike.
#include "product.cuh"

constexpr int SIDE = 128, THREADS = 128, STAGES = 3;
// The bytes of each line in a stage. The padding keeps `ldmatrix` clear of bank conflicts.
constexpr int DEPTH = 64, PITCH = DEPTH + 16;
constexpr int SLAB = SIDE * PITCH;

// Starts copying SIDE lines of DEPTH bytes, with zeros for what lies beyond the operand.
INLINE void fetch(u32 slab, Operand from, int bytes, int first_line, int lines, i64 offset, i64 end) {
    int within = threadIdx.x % 4 * 16;
    int size = (int)max(0LL, min(16LL, end - offset - within));
#pragma unroll
    for (int pass = 0; pass < SIDE * 4 / THREADS; pass++) {
        int line = pass * (THREADS / 4) + threadIdx.x / 4;
        bool inside = first_line + line < lines && size > 0;
        i64 at = inside ? (first_line + line) * from.line_stride * bytes + offset + within : 0;
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(slab + line * PITCH + within),
                     "l"((const char*)from.data + at), "r"(inside ? size : 0)
                     : "memory");
    }
}

// Reads 16 lines of 32 bytes as four matrices: the upper lines and the lower, left and then right.
template <Type TYPE>
INLINE void read_fragment(u32 (&to)[4], u32 corner) {
    u32 address = corner + threadIdx.x % 16 * PITCH + threadIdx.x % 32 / 16 * 16;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(address)
                 : "memory");
    if (TYPE == Type::Tf32) {
#pragma unroll
        for (u32& word : to) asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(__uint_as_float(word)));
    }
}

#define MMA(shape, types)                                                               \
    asm("mma.sync.aligned." shape ".row.col.f32." types ".f32 {%0, %1, %2, %3}, "       \
        "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                 \
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])                    \
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_left), "r"(b_right))

template <Type TYPE>
INLINE void multiply(float* sums, const u32 (&a)[4], u32 b_left, u32 b_right) {
    if (TYPE == Type::F16) MMA("m16n8k16", "f16.f16");
    if (TYPE == Type::Bf16) MMA("m16n8k16", "bf16.bf16");
    if (TYPE == Type::Tf32) MMA("m16n8k8", "tf32.tf32");
}

template <Type TYPE>
INLINE void product(const Product& p) {
    extern __shared__ __align__(16) char slabs[];
    int2 tile = tile_at(blockIdx.x, ceil_div(p.m, SIDE), ceil_div(p.n, SIDE));
    int row = threadIdx.x / 64 * 64, column = threadIdx.x / 32 % 2 * 64;
    int steps = ceil_div(p.k, DEPTH / BYTES<TYPE>);
    auto stage = [&](int step) { return shared_address(slabs) + step % STAGES * 2 * SLAB; };
    auto fetch_step = [&](int step) {
        i64 offset = (i64)step * DEPTH, end = (i64)p.k * BYTES<TYPE>;
        if (step < steps) {
            fetch(stage(step), p.a, BYTES<TYPE>, tile.y * SIDE, p.m, offset, end);
            fetch(stage(step) + SLAB, p.b, BYTES<TYPE>, tile.x * SIDE, p.n, offset, end);
        }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };

    float sums[4][32] = {};
#pragma unroll 1
    for (int step = 0; step < STAGES - 1; step++) fetch_step(step);
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        fetch_step(step + STAGES - 1);
#pragma unroll
        for (int k = 0; k < DEPTH; k += 32) {
            u32 a[4][4], b[4][4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                read_fragment<TYPE>(a[i], stage(step) + (row + 16 * i) * PITCH + k);
                read_fragment<TYPE>(b[i], stage(step) + SLAB + (column + 16 * i) * PITCH + k);
            }
#pragma unroll
            for (int i = 0; i < 4; i++) {
#pragma unroll
                for (int j = 0; j < 8; j++) {
                    multiply<TYPE>(&sums[i][4 * j], a[i], b[j / 2][j % 2], b[j / 2][2 + j % 2]);
                }
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
        store_fragments<64>(p, tile.y * SIDE + row + 16 * i, tile.x * SIDE + column, sums[i]);
    }
}

#define PRODUCT(name, type) \
    extern "C" __global__ void __launch_bounds__(THREADS) name(const Product p) { product<type>(p); }

PRODUCT(f16, Type::F16)
PRODUCT(bf16, Type::Bf16)
PRODUCT(tf32, Type::Tf32)
