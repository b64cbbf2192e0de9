struct Node {
  __device__ virtual int value(int x) const = 0;
};
struct End : Node {
  __device__ int value(int x) const override { return x; }
};
struct Link : Node {
  const Node *next;
  __device__ int value(int x) const override { return 1 ^ next->value(x); }
};
struct Fork : Node {
  const Node *left, *right;
  __device__ int value(int x) const override { return left->value(x) + right->value(x + 1); }
};
__global__ void build(const Node **root, int links, int forks) {
  const Node *end = new End, *node = end;
  for (int i = 0; i < links; ++i) {
    Link *link = new Link;
    link->next = node;
    node = link;
  }
  for (int i = 0; i < forks; ++i) {
    Fork *fork = new Fork;
    fork->left = node;
    fork->right = end;
    node = fork;
  }
  *root = node;
}
__global__ void evaluate(const Node **root, int *out) {
  out[threadIdx.x] = (*root)->value(threadIdx.x);
}

/// nvcc takes 16 bytes of stack for a link, and 32 for a fork.
inline void walk(int links, int forks) {
  const Node **root = deviceArray<const Node *>(1);
  int *out = deviceArray<int>(32);
  build<<<1, 1>>>(root, links, forks);
  evaluate<<<1, 32>>>(root, out);
  expect("value", out, 32, [=](int i) { return (i ^ links % 2) + forks * (i + 1); });
}
