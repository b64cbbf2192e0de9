// Each thread runs a query over its sensor's readings through generators built on the stack; the
// query says which stages are used. -DBY_HAND: the stages are fused into one loop.
#include "bench.h"

struct Query {
  int skip, take; // no skipping stage when skip is 0, and no limit when take is negative
  uint32_t floor, gain;
  bool checked, compress;
};

__device__ uint32_t reading(uint32_t sensor, int t) { return mix(sensor * 1021 + t) >> 20; }
__device__ bool parity_ok(uint32_t x, uint32_t) { return __popc(x) % 2 == 0; }
__device__ bool at_least(uint32_t x, uint32_t floor) { return x >= floor; }
__device__ uint32_t amplify(uint32_t x, uint32_t gain) { return x * gain >> 4; }
__device__ uint32_t soft_knee(uint32_t x, uint32_t knee) {
  return x < knee ? x : knee + (x - knee) / 4;
}

struct Summary {
  uint32_t count = 0, total = 0, peak = 0;
  __device__ void add(uint32_t x) { ++count, total += x, peak = max(peak, x); }
  __device__ uint32_t result() const { return count ? total / count + peak + count : 0; }
};

#ifdef BY_HAND
__device__ uint32_t run(const Query &q, uint32_t sensor, int length) {
  Summary summary;
  int skip = q.skip, left = q.take;
  for (int t = 0; t < length && left != 0; ++t) {
    uint32_t x = reading(sensor, t);
    if (q.checked && !parity_ok(x, 0))
      continue;
    if (skip > 0) {
      --skip;
      continue;
    }
    x = amplify(x, q.gain);
    if (!at_least(x, q.floor))
      continue;
    summary.add(q.compress ? soft_knee(x, 3000) : x);
    left -= left > 0;
  }
  return summary.result();
}
#else
struct Generator {
  __device__ virtual bool next(uint32_t &value) = 0;
};
struct Readings : Generator {
  uint32_t sensor;
  int t = 0, length;
  __device__ Readings(uint32_t sensor, int length) : sensor(sensor), length(length) {}
  __device__ bool next(uint32_t &value) override {
    if (t >= length)
      return false;
    value = reading(sensor, t++);
    return true;
  }
};
struct Take : Generator {
  Generator &source;
  int left;
  __device__ Take(Generator &source, int count) : source(source), left(count) {}
  __device__ bool next(uint32_t &value) override {
    if (left <= 0)
      return false;
    --left;
    return source.next(value);
  }
};
struct Skip : Generator {
  Generator &source;
  int left;
  __device__ Skip(Generator &source, int count) : source(source), left(count) {}
  __device__ bool next(uint32_t &value) override {
    for (; left > 0; --left)
      if (!source.next(value))
        return false;
    return source.next(value);
  }
};
struct Filter : Generator {
  using Predicate = bool (*)(uint32_t, uint32_t);
  Generator &source;
  Predicate keep;
  uint32_t arg;
  __device__ Filter(Generator &source, Predicate keep, uint32_t arg = 0)
      : source(source), keep(keep), arg(arg) {}
  __device__ bool next(uint32_t &value) override {
    while (source.next(value))
      if (keep(value, arg))
        return true;
    return false;
  }
};
struct Map : Generator {
  using Function = uint32_t (*)(uint32_t, uint32_t);
  Generator &source;
  Function f;
  uint32_t arg;
  __device__ Map(Generator &source, Function f, uint32_t arg) : source(source), f(f), arg(arg) {}
  __device__ bool next(uint32_t &value) override {
    if (!source.next(value))
      return false;
    value = f(value, arg);
    return true;
  }
};

__device__ uint32_t run(const Query &q, uint32_t sensor, int length) {
  Readings readings(sensor, length);
  Generator *head = &readings;
  Filter checked(*head, parity_ok);
  if (q.checked)
    head = &checked;
  Skip settled(*head, q.skip);
  if (q.skip > 0)
    head = &settled;
  Map amplified(*head, amplify, q.gain);
  Filter loud(amplified, at_least, q.floor);
  head = &loud;
  Map compressed(*head, soft_knee, 3000);
  if (q.compress)
    head = &compressed;
  Take limited(*head, q.take);
  if (q.take >= 0)
    head = &limited;

  Summary summary;
  for (uint32_t x; head->next(x);)
    summary.add(x);
  return summary.result();
}
#endif

__global__ void make_queries(Query *queries) {
  uint32_t r = mix(threadIdx.x + 1);
  queries[threadIdx.x] = {int(r % 3 * 8),       r & 48 ? int(60 + r / 64 % 90) : -1,
                          300 + r / 8192 % 900, 12 + (r >> 24) % 16,
                          (r >> 22 & 1) != 0,   (r >> 23 & 1) != 0};
}

__global__ void run_queries(const Query *queries, int n_queries, int length, uint32_t *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Query query = queries[blockIdx.x % n_queries];
  out[i] = run(query, i, length);
}

int main() {
  const int sensors = 1 << 21, n_queries = 64;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  Query *queries = deviceArray<Query>(n_queries);
  make_queries<<<1, n_queries>>>(queries);
  uint32_t *out = deviceArray<uint32_t>(sensors);
  report("generators", out, sensors,
         [&] { run_queries<<<sensors / 256, 256>>>(queries, n_queries, 200, out); });
}
