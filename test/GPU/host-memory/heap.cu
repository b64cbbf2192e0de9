// With managed-heap, kernels can use all that comes from `new`.

#include "../check.h"

#include <memory>
#include <new>
#include <numeric>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

extern "C" int *makeInLibrary();
extern "C" void deleteInLibrary(const int *);
void copyInOtherUnit(const int *from, int *to);

struct Node {
  virtual ~Node() = default;
  __host__ __device__ virtual int value() const { return 1; }
};
struct Sum : Node {
  std::shared_ptr<Node> owners[2];
  const Node *left, *right;
  Sum(std::shared_ptr<Node> a, std::shared_ptr<Node> b)
      : owners{a, b}, left(a.get()), right(b.get()) {}
  __host__ __device__ int value() const override { return left->value() + right->value(); }
};
__global__ void evaluate(const Node *root, int *out) { *out = root->value(); }

static std::shared_ptr<Node> tree(int depth) {
  return depth ? std::make_shared<Sum>(tree(depth - 1), tree(depth - 1)) : std::make_shared<Node>();
}

static std::vector<int> counting(size_t count, int first) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

static void checkOnDevice(const char *what, const int *numbers) {
  auto out = std::make_unique<int[]>(32);
  copyInOtherUnit(numbers, out.get());
  SYNC();
  same(what, 31, out[31], numbers[0] + 31);
}

/// It allocates before `main`, and again once CUDA has shut down.
static struct Lasting {
  std::vector<int> numbers = counting(32, 5);
  ~Lasting() {
    same("late", 0, numbers[1] + counting(1 << 20, 0).back(), 5 + (1 << 20));
    pass();
  }
} lasting;

static void churn(unsigned seed) {
  std::vector<std::vector<int>> kept(64);
  for (int round = 0; round < 20000; ++round) {
    seed = seed * 1664525 + 1013904223;
    std::vector<int> &old = kept[seed >> 26];
    if (!old.empty())
      same("churn", round, old.back() - old.front(), old.size() - 1);
    old = counting((seed >> 8) % (2 << seed % 11), round);
  }
}

int main() {
  checkOnDevice("early", lasting.numbers.data());
  auto root = tree(3);
  auto result = std::make_unique<int>();
  evaluate<<<1, 1>>>(root.get(), result.get());
  SYNC();
  same("tree", 0, *result, 8);

  std::thread other(churn, 1);
  churn(2);
  other.join();

  struct alignas(1024) Aligned {
    int numbers[32];
  };
  auto aligned = std::make_unique<Aligned>();
  same("aligned", 0, reinterpret_cast<size_t>(aligned.get()) % 1024, 0);
  std::iota(aligned->numbers, aligned->numbers + 32, 0);
  checkOnDevice("aligned", aligned->numbers);
  volatile size_t tooMuch = size_t(1) << 60;
  same("nothrow", 0, operator new(tooMuch, std::nothrow) == nullptr, true);

  delete makeInLibrary();
  int *volatile first = new int;
  deleteInLibrary(first);
  int *volatile second = new int;
  same("reused", 0, first == second, true);

  // This needs a new chunk, which must not spoil the capture.
  cudaStream_t stream;
  cudaGraph_t graph;
  CK(cudaStreamCreate(&stream));
  CK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  std::unique_ptr<int[]> large(new int[1 << 26]);
  CK(cudaStreamEndCapture(stream, &graph));
  std::iota(large.get(), large.get() + 32, 9);
  checkOnDevice("large", large.get());

  std::fflush(stdout);
  if (fork() == 0) {
    lasting.numbers[1] = 0;
    churn(3);
    _exit(root->value() + large[1]);
  }
  int status = 0;
  wait(&status);
  same("child", 0, status, 18 << 8);

  CK(cudaDeviceReset());
  checkOnDevice("reset", lasting.numbers.data());
  CK(cudaDeviceReset());
}
