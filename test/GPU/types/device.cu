// Casts on classes that only the device uses, and those that must stop.
#include "../portable-calls/expect.h"

#include <new>
#include <string>
#include <typeinfo>

struct Node {
  __device__ virtual ~Node() {}
  __device__ virtual int kind() const { return 0; }
};
struct Named {
  int name = 3;
  __device__ virtual void rename() {}
};
template <class T> struct Leaf : Named, Node {
  __device__ int kind() const override { return sizeof(T); }
};
struct Left : virtual Node {};
struct Right : virtual Node, virtual Named {};
struct Both : Left, Right {
  __device__ bool isBoth(Node *node);
};
__device__ bool Both::isBoth(Node *node) { return dynamic_cast<Both *>(node) == this; }

__device__ Node *nodes[4];
__global__ void build(int *) {
  struct Local : Node {};
  nodes[0] = new Leaf<short>;
  nodes[1] = new Both;
  nodes[2] = new Local;
}
__global__ void ask(int *out, int index) {
  Node *node = nodes[index];
  Named *named = dynamic_cast<Named *>(node);
  Both *both = dynamic_cast<Both *>(node);
  *out = (named ? named->name : 0) + 10 * (typeid(*node) == typeid(Leaf<short>)) +
         100 * (both && both->isBoth(node)) + 1000 * !!dynamic_cast<Leaf<int> *>(node);
}
__global__ void reference(int *out) { *out = dynamic_cast<Both &>(*nodes[0]).name; }
__global__ void null(int *out) { *out = typeid(*nodes[3]) == typeid(Both); }
__global__ void name(int *out) { *out = typeid(*nodes[0]).name()[0]; }
__global__ void garbage(int *out) { *out = !dynamic_cast<Both *>((Node *)nodes); }

int main(int count, char **arguments) {
  run(build);
  EXPECT(run(ask, 0), 13);
  EXPECT(run(ask, 1), 103);
  std::string stop = count > 1 ? arguments[1] : "";
  if (stop == "local")
    run(ask, 2);
  else if (!stop.empty())
    run(stop == "reference" ? reference : stop == "null" ? null : stop == "name" ? name : garbage);
  return pass();
}
