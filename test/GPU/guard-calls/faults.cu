// "faults NAME" makes one bad call in thousands of threads. The other names make correct calls.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

using Unary = int (*)(int);

__device__ int twice(int x) { return 2 * x; }
__device__ void wide(double *, double) {}

struct Shape {
  __device__ virtual int sides() const = 0;
};
struct Square : Shape {
  __device__ int sides() const override { return 4; }
};

struct Tile : virtual Square {
  // With the implicit constructor, nvcc 13.0 drops the construction in useTile.
  __host__ __device__ Tile() {}
  long weight = 3;
};

struct Operations {
  Unary apply;
};
struct Object {
  const Operations *operations;
};

struct State {
  Unary function;
  Shape *shape;
  Object *object;
  Object storage;
  Operations operations;
  alignas(8) char square[sizeof(Square)];
  void *other;
  int result;
};

__global__ void prepare(State *state) {
  state->function = state->operations.apply = twice;
  state->shape = new (state->square) Square;
  state->storage.operations = &state->operations;
  state->object = &state->storage;
  state->other = reinterpret_cast<void *>(wide);
}

__global__ void use(State *state) {
  state->result = state->function(1) + state->shape->sides() + state->object->operations->apply(3);
}

__global__ void useArgument(State *state, Square square) {
  __shared__ long copy;
  memcpy(&copy, &square, sizeof copy);
  state->result = reinterpret_cast<Shape *>(&copy)->sides();
}

__global__ void useTile(State *state, Tile *tile, bool builds) {
  if (builds)
    new (tile) Tile;
  else
    state->result = tile->sides() * tile->weight;
}

__global__ void useHalves(State *state) {
  Unary target = state->object->operations->apply;
  asm("{ .reg .b32 low, high; mov.b64 {low, high}, %0; mov.b64 %0, {low, high}; }" : "+l"(target));
  state->result = target(6);
}

__device__ __noinline__ int descend(int depth) {
  volatile int scratch[32];
  scratch[depth & 31] = 1;
  return depth ? descend(depth - 1) + scratch[depth & 31] : 0;
}

__global__ void recurse(State *state, int depth) { state->result = descend(depth); }

alignas(128) static char onHost[128];
void buildElsewhere(void *place);

int main(int, char **argv) {
  std::string name = argv[1];
  State *state;
  cudaMallocManaged(&state, sizeof *state);
  prepare<<<1, 1>>>(state);
  cudaDeviceSynchronize();

  if (name == "null")
    state->function = nullptr;
  if (name == "garbage")
    state->function = reinterpret_cast<Unary>(0x123456789abcdef1);
  if (name == "signature")
    state->function = reinterpret_cast<Unary>(state->other);
  if (name == "host")
    state->function = reinterpret_cast<Unary>(onHost);
  if (name == "small")
    state->function = reinterpret_cast<Unary>(8);
  if (name == "null-object")
    state->shape = nullptr;
  if (name == "null-vtable")
    std::memset(state->square, 0, sizeof state->square);
  if (name == "halves-null")
    state->storage.operations = nullptr;
  if (name == "host-object")
    buildElsewhere(state->square);
  if (name == "deep")
    cudaDeviceSetLimit(cudaLimitStackSize, 16384);

  Tile *tile;
  cudaMallocManaged(&tile, sizeof *tile);
  std::memset(static_cast<void *>(tile), 0, sizeof *tile);
  if (name == "base-host")
    new (tile) Tile;
  if (name == "base")
    useTile<<<1, 1>>>(state, tile, true);

  int expected = name == "shallow" ? 2 : name == "deep" || name == "overflow" ? 50 : 0;
  if (expected)
    recurse<<<64, 128>>>(state, expected);
  else if (name == "by-value")
    useArgument<<<64, 128>>>(state, Square());
  else if (name.rfind("base", 0) == 0)
    useTile<<<64, 128>>>(state, tile, false);
  else if (name.rfind("halves", 0) == 0)
    useHalves<<<64, 128>>>(state);
  else
    use<<<64, 128>>>(state);
  cudaError_t error = cudaDeviceSynchronize();
  bool isRight = error == cudaSuccess && state->result == (expected ? expected : 12);
  std::puts(isRight ? "PASS" : cudaGetErrorName(error));
  return !isRight;
}
