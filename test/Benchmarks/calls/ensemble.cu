// Scores rows with an ensemble of decision trees that have threshold, interval, category and
// oblique splits. -DBY_HAND: one tagged node type, walked in a loop.
#include "bench.h"

constexpr int FEATURES = 12, CATEGORIES = 4;
struct Row {
  float feature[FEATURES];      // NaN when missing
  uint8_t category[CATEGORIES]; // below 32
};
__device__ float unit(uint32_t seed) { return (mix(seed) >> 8) / 16777216.f; }

enum Kind { LEAF, THRESHOLD, INTERVAL, CATEGORY, OBLIQUE };
struct Spec { // a node as the trainer describes it
  Kind kind;
  int i, j;
  float a, b;
  uint32_t bits;
};

#ifdef BY_HAND
struct Node {
  Spec s;
  const Node *left, *right;
  __device__ float predict(const Row &row) const {
    for (const Node *n = this;;) {
      const Spec &t = n->s;
      if (t.kind == LEAF)
        return t.a;
      float x = row.feature[t.i];
      bool go_left;
      switch (t.kind) {
      case THRESHOLD:
        go_left = isnan(x) ? t.bits & 1 : x < t.a;
        break;
      case INTERVAL:
        go_left = x >= 0.5f * t.a && x < 0.5f + 0.5f * t.b;
        break;
      case CATEGORY:
        go_left = t.bits >> row.category[t.i % CATEGORIES] & 1;
        break;
      default:
        go_left = fmaf(t.a, x, row.feature[t.j]) < 0.5f + t.b;
      }
      n = go_left ? n->left : n->right;
    }
  }
};
__device__ Node *make_node(Spec s, Node *left, Node *right) { return new Node{s, left, right}; }
#else
struct Node {
  __device__ virtual float predict(const Row &row) const = 0;
};
struct Leaf : Node {
  float score;
  __device__ explicit Leaf(float score) : score(score) {}
  __device__ float predict(const Row &) const override { return score; }
};
struct Split : Node {
  const Node *left = nullptr, *right = nullptr;
  __device__ virtual bool goes_left(const Row &row) const = 0;
  __device__ float predict(const Row &row) const override {
    return goes_left(row) ? left->predict(row) : right->predict(row);
  }
};
struct ThresholdSplit : Split {
  int column;
  float limit;
  bool missing_left;
  __device__ explicit ThresholdSplit(Spec s) : column(s.i), limit(s.a), missing_left(s.bits & 1) {}
  __device__ bool goes_left(const Row &row) const override {
    return isnan(row.feature[column]) ? missing_left : row.feature[column] < limit;
  }
};
struct IntervalSplit : Split {
  int column;
  float low, high;
  __device__ explicit IntervalSplit(Spec s)
      : column(s.i), low(0.5f * s.a), high(0.5f + 0.5f * s.b) {}
  __device__ bool goes_left(const Row &row) const override {
    return row.feature[column] >= low && row.feature[column] < high;
  }
};
struct CategorySplit : Split {
  int column;
  uint32_t set;
  __device__ explicit CategorySplit(Spec s) : column(s.i % CATEGORIES), set(s.bits) {}
  __device__ bool goes_left(const Row &row) const override {
    return set >> row.category[column] & 1;
  }
};
struct ObliqueSplit : Split {
  int i, j;
  float slope, limit;
  __device__ explicit ObliqueSplit(Spec s) : i(s.i), j(s.j), slope(s.a), limit(0.5f + s.b) {}
  __device__ bool goes_left(const Row &row) const override {
    return fmaf(slope, row.feature[i], row.feature[j]) < limit;
  }
};
__device__ Node *make_node(Spec s, Node *left, Node *right) {
  Split *split;
  switch (s.kind) {
  case LEAF:
    return new Leaf(s.a);
  case THRESHOLD:
    split = new ThresholdSplit(s);
    break;
  case INTERVAL:
    split = new IntervalSplit(s);
    break;
  case CATEGORY:
    split = new CategorySplit(s);
    break;
  default:
    split = new ObliqueSplit(s);
  }
  split->left = left, split->right = right;
  return split;
}
#endif

__device__ Node *grow(uint32_t seed, int depth, int max_depth) {
  uint32_t r = mix(seed + 3);
  bool leaf = depth == max_depth || (depth > 2 && r % 5 == 0);
  Kind kind = leaf ? LEAF : r & 256 ? THRESHOLD : Kind(INTERVAL + r / 512 % 3);
  Spec s = {kind,
            int(mix(seed + 4) % FEATURES),
            int(mix(seed + 5) % FEATURES),
            unit(seed + 6),
            unit(seed + 7),
            mix(seed + 8)};
  Node *left = leaf ? nullptr : grow(mix(seed + 1), depth + 1, max_depth);
  Node *right = leaf ? nullptr : grow(mix(seed + 2), depth + 1, max_depth);
  return make_node(s, left, right);
}
__global__ void make_trees(Node **trees) { trees[threadIdx.x] = grow(mix(threadIdx.x + 99), 0, 7); }

__global__ void make_rows(Row *rows) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < FEATURES; ++k)
    rows[i].feature[k] = mix(~(i * 16 + k)) % 50 ? unit(i * 16 + k) : nanf("");
  for (int k = 0; k < CATEGORIES; ++k)
    rows[i].category[k] = mix(i * 16 + FEATURES + k) % 32;
}

__global__ void predict_all(Node *const *trees, int n_trees, const Row *rows, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int t = 0; t < n_trees; ++t)
    sum += trees[t]->predict(rows[i]);
  out[i] = 1 / (1 + expf(0.5f * n_trees - sum));
}

int main() {
  const int count = 1 << 18, n_trees = 48;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  auto trees = deviceArray<Node *>(n_trees);
  Row *rows = deviceArray<Row>(count);
  make_trees<<<1, n_trees>>>(trees);
  make_rows<<<count / 256, 256>>>(rows);
  float *out = deviceArray<float>(count);
  report("ensemble", out, count,
         [&] { predict_all<<<count / 256, 256>>>(trees, n_trees, rows, out); });
}
