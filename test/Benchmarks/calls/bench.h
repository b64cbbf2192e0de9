// Shared harness: times a launch with device events and prints "<name> <median ms> <checksum>".
#pragma once
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call)                                                                                \
  do {                                                                                             \
    cudaError_t error = (call);                                                                    \
    if (error != cudaSuccess) {                                                                    \
      std::printf("FAIL %s:%d %s\n", __FILE__, __LINE__, cudaGetErrorName(error));                 \
      std::exit(1);                                                                                \
    }                                                                                              \
  } while (0)

__host__ __device__ inline uint32_t mix(uint32_t x) {
  x ^= x >> 16;
  x *= 0x7feb352dU;
  x ^= x >> 15;
  x *= 0x846ca68bU;
  return x ^ (x >> 16);
}

template <class T> T *deviceArray(size_t count) {
  T *p;
  CHECK(cudaMalloc(&p, count * sizeof(T)));
  CHECK(cudaMemset(p, 0xff, count * sizeof(T)));
  return p;
}

template <class T> T *copyToDevice(T *to, const T *from, size_t count) {
  CHECK(cudaMemcpy(to, from, count * sizeof(T), cudaMemcpyHostToDevice));
  return to;
}

// buildObjects makes a list of objects of at most `size` bytes. -DON_HOST builds them on the host.
#ifdef ON_HOST
#define BUILDER __host__
template <class T, T *create(int, char *)> T **buildObjects(int count, size_t size) {
  std::vector<char> bytes(count * size);
  std::vector<T *> list(count);
  char *pool = deviceArray<char>(bytes.size());
  for (int i = 0; i < count; ++i)
    list[i] = (T *)(pool + ((char *)create(i, bytes.data()) - bytes.data()));
  copyToDevice(pool, bytes.data(), bytes.size());
  return copyToDevice(deviceArray<T *>(count), list.data(), count);
}
#else
#define BUILDER __device__
template <class T, T *create(int, char *)> __global__ void buildEach(T **list, char *pool) {
  list[threadIdx.x] = create(threadIdx.x, pool);
}
template <class T, T *create(int, char *)> T **buildObjects(int count, size_t size) {
  T **list = deviceArray<T *>(count);
  buildEach<T, create><<<1, count>>>(list, deviceArray<char>(count * size));
  return list;
}
#endif

template <class T, class Launch>
void report(const char *name, const T *out, size_t count, Launch launch) {
  cudaEvent_t begin, end;
  CHECK(cudaEventCreate(&begin));
  CHECK(cudaEventCreate(&end));
  std::vector<float> times;
  for (int run = 0; run < 18; ++run) {
    CHECK(cudaEventRecord(begin));
    launch();
    CHECK(cudaGetLastError());
    CHECK(cudaEventRecord(end));
    CHECK(cudaEventSynchronize(end));
    float ms;
    CHECK(cudaEventElapsedTime(&ms, begin, end));
    if (run >= 3)
      times.push_back(ms);
  }
  std::sort(times.begin(), times.end());
  std::vector<T> host(count);
  CHECK(cudaMemcpy(host.data(), out, count * sizeof(T), cudaMemcpyDeviceToHost));
  double sum = 0;
  for (size_t i = 0; i < count; ++i)
    sum += double(host[i]) * (1 + i % 7);
  std::printf("%s %.4f %.8e\n", name, times[times.size() / 2], sum);
}
