// The test pattern. src/backend/pattern.rs is its twin for main memory and must stay the same.

typedef unsigned long long u64;
typedef unsigned int u32;
typedef unsigned char u8;

// A bijection, so that a misplaced word can be traced to where it belongs.
__device__ inline u64 mix(u64 x) {
    x *= 0x9E3779B97F4A7C15ull;
    x ^= x >> 32;
    x *= 0xD6E8FEB86659FD93ull;
    return x ^ x >> 32;
}

__device__ inline u64 unmix(u64 x) {
    x ^= x >> 32;
    x *= 0xCFEE444D8B59A89Bull;
    x ^= x >> 32;
    return x * 0xF1DE83E19937733Dull;
}

__device__ inline u64 thread_index() { return blockIdx.x * (u64)blockDim.x + threadIdx.x; }
__device__ inline u64 thread_count() { return gridDim.x * (u64)blockDim.x; }
