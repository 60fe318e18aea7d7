// Replaces each of a warp's 32 values with the sum of those up to it.
template <class T>
__global__ void prefix_sum(T* values) {
    T sum = values[threadIdx.x];
    for (unsigned distance = 1; distance < 32; distance *= 2) {
        T before = __shfl_up_sync(~0u, sum, distance);
        if (threadIdx.x >= distance) sum += before;
    }
    values[threadIdx.x] = sum;
}
