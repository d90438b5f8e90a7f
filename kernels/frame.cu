// One pass of the meter's "frame": a chain of dependent steps, which takes about as long on any card.

extern "C" __global__ void frame_pass(float* sink, unsigned long long steps) {
    float x = threadIdx.x;
#pragma unroll 16
    for (unsigned step = 0; step < (unsigned)steps; step++) x = fmaf(x, 0.999f, 1.0f);
    if (x < 0) *sink = x;  // Never true; it keeps the loop from being removed.
}
