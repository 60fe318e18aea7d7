// Tensor core products by `wgmma`, fed by the copy engine. For sm_90a alone.
//
// Each multiprocessor keeps one block, which takes tile after tile of C. One thread starts the
// copies into a ring of stages, and two warpgroups each multiply 64 of the tile's 128 rows. The
// blocks of a cluster make tiles that lie under each other, and share each copy of B.
//
// Every line or row of an operand must start on a 16-byte boundary, and tf32 must lie along k.
#include "hopper.cuh"

constexpr int ROWS = 128, WARPGROUP = 128, THREADS = 3 * WARPGROUP;
// A box is 64 lines with 128 bytes of each. The copy engine fills what lies outside with zeros.
constexpr int BOX_LINES = 64, DEPTH = 128, BOX = BOX_LINES * DEPTH;
// The launch gives this much shared memory, and 1,024 bytes more for alignment.
constexpr int RING_BYTES = 192 * 1024;

// A place in the ring. A stage holds A's boxes, then B's.
template <int COLUMNS>
struct Ring {
    static constexpr int STAGE = (ROWS + COLUMNS) * DEPTH, STAGES = RING_BYTES / STAGE;

    u32 first_stage, barriers, index, lap;

    INLINE u32 box(int number) const { return first_stage + index * STAGE + number * BOX; }
    INLINE Barrier filled() const { return {barriers + 8 * index}; }
    INLINE Barrier emptied() const { return {barriers + 8 * (STAGES + index)}; }

    INLINE void advance() {
        if (++index == STAGES) index = 0, lap ^= 1;
    }
};

// Calls `make` with the first row and column of each of this block's tiles.
template <int COLUMNS, int CLUSTER, class Make>
INLINE void for_each_tile(const Product& p, Make make) {
    int down = ceil_div(p.m, CLUSTER * ROWS), across = ceil_div(p.n, COLUMNS);
#pragma unroll 1
    for (int index = blockIdx.x / CLUSTER; index < down * across; index += gridDim.x / CLUSTER) {
        int2 tile = tile_at(index, down, across);
        make((tile.y * CLUSTER + blockIdx.x % CLUSTER) * ROWS, tile.x * COLUMNS);
    }
}

template <Type TYPE, int COLUMNS, int CLUSTER>
INLINE void copy_tile(const Product& p, const TensorMap& a, const TensorMap& b, Ring<COLUMNS>& ring,
                      int row, int column) {
    constexpr int A_BOXES = ROWS / BOX_LINES, OWN_B_BOXES = COLUMNS / BOX_LINES / CLUSTER;
    bool a_along_k = p.a.k_stride == 1, b_along_k = p.b.k_stride == 1;
#pragma unroll 1
    for (int k = 0; k < p.k; k += DEPTH / BYTES<TYPE>, ring.advance()) {
        ring.emptied().wait(ring.lap ^ 1);
        ring.filled().expect(ring.STAGE);
#pragma unroll
        for (int box = 0; box < A_BOXES; box++) {
            int line = row + box * BOX_LINES;
            copy_box<1>(ring.box(box), a, a_along_k ? k : line, a_along_k ? line : k, ring.filled());
        }
#pragma unroll
        for (int own = 0; own < OWN_B_BOXES; own++) {
            int box = blockIdx.x % CLUSTER * OWN_B_BOXES + own, line = column + box * BOX_LINES;
            copy_box<CLUSTER>(ring.box(A_BOXES + box), b, b_along_k ? k : line, b_along_k ? line : k,
                              ring.filled());
        }
    }
}

// One stage's multiplies are started before the stage before is waited for and given back.
template <Type TYPE, int CLUSTER, bool A_ALONG_K, bool B_ALONG_K, int COLUMNS>
INLINE void multiply_tile(const Product& p, Ring<COLUMNS>& ring, int half, float (&sums)[COLUMNS / 2]) {
    // The next 32 bytes of k lie beside the last, or 16 rows under them.
    constexpr int A_STEP = A_ALONG_K ? 32 : 16 * DEPTH, B_STEP = B_ALONG_K ? 32 : 16 * DEPTH;
    Barrier last = {0};
    auto give_back = [&] {
        if (last.address != 0 && threadIdx.x % WARPGROUP < CLUSTER) last.arrive_in(threadIdx.x % WARPGROUP);
    };
    pin(sums);
#pragma unroll 1
    for (int k = 0; k < p.k; k += DEPTH / BYTES<TYPE>, ring.advance()) {
        ring.filled().wait(ring.lap);
        begin_multiplies();
#pragma unroll
        for (int part = 0; part < DEPTH / 32; part++) {
            u64 a = describe(ring.box(half) + part * A_STEP, BOX);
            u64 b = describe(ring.box(ROWS / BOX_LINES) + part * B_STEP, BOX);
            multiply<TYPE, A_ALONG_K, B_ALONG_K>(sums, a, b);
        }
        commit_multiplies();
        wait_for_multiplies<1>();
        give_back();
        last = ring.emptied();
    }
    wait_for_multiplies<0>();
    pin(sums);
    give_back();
}

template <Type TYPE, int COLUMNS, int CLUSTER>
INLINE void product(const Product& p, const TensorMap& a, const TensorMap& b) {
    extern __shared__ char stages[];
    __shared__ u64 barriers[2 * Ring<COLUMNS>::STAGES];
    Ring<COLUMNS> ring = {(shared_address(stages) + 1023) & ~1023u, shared_address(barriers), 0, 0};
    if (threadIdx.x == 0) {
        for (Ring<COLUMNS> each = ring; each.lap == 0; each.advance()) {
            each.filled().init(1);
            each.emptied().init(2 * CLUSTER);
        }
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    synchronize_cluster();

    int warpgroup = __shfl_sync(~0u, threadIdx.x / WARPGROUP, 0);
    if (warpgroup == 0) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (threadIdx.x == 0) {
            for_each_tile<COLUMNS, CLUSTER>(p, [&](int row, int column) {
                copy_tile<TYPE, COLUMNS, CLUSTER>(p, a, b, ring, row, column);
            });
        }
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        for_each_tile<COLUMNS, CLUSTER>(p, [&](int row, int column) {
            float sums[COLUMNS / 2] = {};
            int half = warpgroup - 1;
            if (TYPE == Type::Tf32 || (p.a.k_stride == 1 && p.b.k_stride == 1)) {
                multiply_tile<TYPE, CLUSTER, true, true>(p, ring, half, sums);
            } else if (p.a.k_stride == 1) {
                multiply_tile<TYPE, CLUSTER, true, false>(p, ring, half, sums);
            } else if (p.b.k_stride == 1) {
                multiply_tile<TYPE, CLUSTER, false, true>(p, ring, half, sums);
            } else {
                multiply_tile<TYPE, CLUSTER, false, false>(p, ring, half, sums);
            }
            store_fragments<COLUMNS>(p, row + (threadIdx.x - WARPGROUP) / 32 * 16, column, sums);
        });
    }
    // No block may end while another can still arrive at its barriers.
    synchronize_cluster();
}

#define PRODUCT(name, type, columns, cluster)                                                      \
    extern "C" __global__ void __cluster_dims__(cluster, 1, 1) __launch_bounds__(THREADS, 1) name( \
        const Product p, const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b) { \
        product<type, columns, cluster>(p, a, b);                                                  \
    }

PRODUCT(wide_f16, Type::F16, 256, 2)
PRODUCT(wide_bf16, Type::Bf16, 256, 2)
PRODUCT(wide_tf32, Type::Tf32, 256, 2)
PRODUCT(narrow_f16, Type::F16, 64, 1)
PRODUCT(narrow_bf16, Type::Bf16, 64, 1)
PRODUCT(narrow_tf32, Type::Tf32, 64, 1)
