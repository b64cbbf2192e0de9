// Pointers and objects from each side and each file. With ON_DEVICE, stock -rdc builds it too.

#include "shapes.h"

#include <cstdio>
#include <new>

static BOTH int next(int x) { return x + 1; }

struct State {
  Op ops[2];
  Shape *shapes[2];
  Square square;
  int sum;
};

#ifdef ON_DEVICE
__global__ void prepare(State *state) {
  state->ops[0] = next;
  state->ops[1] = twice;
  state->shapes[1] = new Square;
}
#endif

__global__ void add(State *state, int count) {
  for (int index = 0; index < count; ++index)
    state->sum += state->ops[index](state->shapes[index]->area());
}

int main() {
  void *memory;
  cudaMallocManaged(&memory, sizeof(State));
  State *state = new (memory) State();
#ifdef ON_DEVICE
  prepare<<<1, 1>>>(state);
#else
  state->ops[0] = next;
  state->ops[1] = opOfPlainFile();
  state->shapes[1] = &state->square;
#endif
  buildLine(state->shapes);
  add<<<1, 1>>>(state, 2);
  std::puts(cudaDeviceSynchronize() == cudaSuccess && state->sum == 24 ? "PASS" : "FAIL");
}
