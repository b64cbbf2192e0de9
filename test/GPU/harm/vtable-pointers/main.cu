// Words beside a vtable pointer that are not the same object's other vtable pointers.

#include "../../check.h"

#define BOTH __host__ __device__

// A destructor takes its vtable pointer from a table, in which those of its bases follow.
namespace destruction {

struct Log {
  int id;
};

struct Reader : virtual Log {
  int file = 0;
  BOTH virtual void flush(int, int) {}
};

struct Writer : virtual Log {
  int *out;
  BOTH virtual int kind() const { return 2; }
  BOTH int tell() const { return kind(); }
  BOTH ~Writer() {
    int own = tell();
    volatile int tooLargeToInline[600];
    for (int index = 0; index < 600; index += own)
      tooLargeToInline[index] = own;
    *out = *out * 10 + tooLargeToInline[6 * id];
  }
};

struct Stream : Reader, Writer {
  BOTH int kind() const override { return 3; }
  BOTH int ask() const { return kind(); }
  BOTH __noinline__ ~Stream() { *out = ask() * 7; }
};

struct Pipe : Stream {
  int ends[4];
  BOTH int kind() const override { return 5; }
};

template <class Class> __device__ void openAndClose(int id, int *out) {
  Class object;
  object.id = id;
  object.out = out;
}

__global__ void use(int id, int *out) {
  id ? openAndClose<Stream>(id, out) : openAndClose<Pipe>(id, out);
}

} // namespace destruction

// One vector load brings the vtable pointers of an object and of its member.
namespace member {

struct Texture {
  BOTH virtual int value(int place) const { return place + 1; }
};

struct Marble : Texture {
  BOTH int value(int place) const override { return place + 2; }
};

BOTH inline int sample(const Texture &texture, int place) { return texture.value(place); }

struct Named {
  int id = 7;
};

struct Shape {
  BOTH virtual int shade(int place) const { return place; }
};

struct alignas(16) Ball : Shape, virtual Named {
  Marble texture;
  BOTH int shade(int place) const override { return sample(texture, id + place) * 10; }
};

__device__ Shape *shapes[2];
__global__ void build() {
  shapes[0] = new Shape;
  shapes[1] = new Ball;
}
__global__ void use(int index, int *out) { *out = shapes[index]->shade(3); }

} // namespace member

int main() {
  cudaDeviceSetLimit(cudaLimitStackSize, 8192);
  int *out = deviceArray<int>(1);
  destruction::use<<<1, 1>>>(1, out);
  expect("destruction", out, 1, [](int) { return 212; });
  member::build<<<1, 1>>>();
  member::use<<<1, 1>>>(1, out);
  expect("member", out, 1, [](int) { return 120; });
  return pass();
}
