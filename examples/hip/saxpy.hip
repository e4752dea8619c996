// y = a * x + y on the GPU.
//
//   spirefly examples/hip/saxpy.hip --offload-arch=gfx90a,gfx1030 -O3 -o saxpy

#include <hip/hip_runtime.h>

#include <cstdio>
#include <numeric>
#include <vector>

__global__ void saxpy(float a, const float* x, float* y, unsigned count) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) {
        y[index] += a * x[index];
    }
}

static bool failed(hipError_t status) {
    if (status != hipSuccess) {
        std::fprintf(stderr, "HIP error: %s\n", hipGetErrorString(status));
    }
    return status != hipSuccess;
}

int main() {
    int devices = 0;
    if (hipGetDeviceCount(&devices) != hipSuccess || devices == 0) {
        std::puts("no GPU found");
        return 0;
    }

    constexpr unsigned count = 1 << 20, block = 256;
    constexpr size_t bytes = count * sizeof(float);
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 0.0f);

    float *x, *y;
    if (failed(hipMalloc(&x, bytes)) || failed(hipMalloc(&y, bytes)) ||
        failed(hipMemcpy(x, values.data(), bytes, hipMemcpyHostToDevice)) ||
        failed(hipMemcpy(y, values.data(), bytes, hipMemcpyHostToDevice))) {
        return 1;
    }
    saxpy<<<count / block, block>>>(2.0f, x, y, count);
    if (failed(hipMemcpy(values.data(), y, bytes, hipMemcpyDeviceToHost))) {
        return 1;
    }
    std::printf("y[10] = %g\n", values[10]);
    return failed(hipFree(x)) || failed(hipFree(y));
}
