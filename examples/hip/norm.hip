// Normalizes vectors, one to a block: shared memory, barriers and a math function.
//
//   spirefly examples/hip/norm.hip --offload-arch=gfx90a,gfx1030 -O3 -o norm

#include <hip/hip_runtime.h>

#include <cstdio>
#include <numeric>
#include <vector>

constexpr unsigned length = 256;

__global__ void normalize(float* vectors) {
    __shared__ float squares[length];
    float& element = vectors[blockIdx.x * length + threadIdx.x];
    squares[threadIdx.x] = element * element;
    __syncthreads();
    for (unsigned half = length / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) {
            squares[threadIdx.x] += squares[threadIdx.x + half];
        }
        __syncthreads();
    }
    element *= rsqrtf(squares[0]);
}

int main() {
    constexpr unsigned count = 64;
    std::vector<float> values(count * length, 3.0f);
    const size_t bytes = values.size() * sizeof(float);

    float* vectors;
    if (hipMalloc(&vectors, bytes) != hipSuccess) {
        std::puts("no GPU found");
        return 0;
    }
    if (hipMemcpy(vectors, values.data(), bytes, hipMemcpyHostToDevice) != hipSuccess) {
        return 1;
    }
    normalize<<<count, length>>>(vectors);
    if (hipMemcpy(values.data(), vectors, bytes, hipMemcpyDeviceToHost) != hipSuccess) {
        return 1;
    }
    const auto first = values.begin();
    std::printf("|v|^2 = %g\n", std::inner_product(first, first + length, first, 0.0f));
    return hipFree(vectors) != hipSuccess;
}
