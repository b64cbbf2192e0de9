// Each thread owns an object in global memory, which virtual calls update in place.
// -DBY_HAND: a type tag, and a switch outside the loop.
#include "bench.h"
#include <new>
struct Agent {
  int tag;
  float wealth, stock, belief;
  __device__ virtual void observe(float price) = 0;
  __device__ virtual void trade(float price) = 0;
  __device__ void buy(float amount, float price) {
    stock += amount;
    wealth -= amount * price;
  }
};
#define AGENT(Name, learning, amount)                                                              \
  struct Name final : Agent {                                                                      \
    __device__ void observe(float price) override { belief = learning; }                           \
    __device__ void trade(float price) override { buy(amount, price); }                            \
  };
AGENT(Follower, 0.9f * belief + 0.1f * price, 0.1f * (price - belief))
AGENT(Contrarian, 0.99f * belief + 0.01f * price, 0.2f * (belief - price))
AGENT(Saver, fminf(belief, price), 0.001f * wealth)

__global__ void build(Agent **list, char *pool) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, tag = mix(i / 8) % 3;
  void *at = pool + size_t(24) * i;
  Agent *a = tag == 0   ? (Agent *)new (at) Follower
             : tag == 1 ? (Agent *)new (at) Contrarian
                        : new (at) Saver;
  a->tag = tag;
  a->wealth = 100 + (mix(i) & 63);
  a->stock = 0;
  a->belief = 1;
  list[i] = a;
}
template <class A> __device__ void live(A *agent, int days) {
  for (int day = 0; day < days; ++day) {
    float price = 0.75f + (day * 7 & 15) / 32.f;
    agent->observe(price);
    agent->trade(price);
  }
}
__global__ void simulate(Agent *const *list, int days, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Agent *agent = list[i];
#ifdef BY_HAND
  if (agent->tag == 0)
    live((Follower *)agent, days);
  else if (agent->tag == 1)
    live((Contrarian *)agent, days);
  else
    live((Saver *)agent, days);
#else
  live(agent, days);
#endif
  out[i] = agent->wealth + 2 * agent->stock;
}
int main() {
  const int n = 1 << 21;
  static_assert(sizeof(Agent) == 24);
  Agent **list = deviceArray<Agent *>(n);
  build<<<n / 256, 256>>>(list, deviceArray<char>(size_t(24) * n));
  float *out = deviceArray<float>(n);
  report("agents", out, n, [&] { simulate<<<n / 256, 256>>>(list, 48, out); });
}
