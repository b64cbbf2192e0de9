// Objects on the stack that refer to one another. In most cases something makes a guess from the
// constructors' stores wrong, and the call must still reach the right class.

#include "../check.h"

#include <cstdint>
#include <new>

#define BOTH __host__ __device__

struct Source {
  BOTH virtual int next() = 0;
};
struct Counter : Source {
  int value;
  BOTH explicit Counter(int first) : value(first) {}
  BOTH int next() override { return value++; }
};
struct Countdown : Source {
  int value;
  BOTH explicit Countdown(int first) : value(first) {}
  BOTH int next() override { return value -= 3; }
};
struct Doubler : Source {
  Source *input;
  BOTH explicit Doubler(Source *input) : input(input) {}
  BOTH int next() override { return 2 * input->next() + 1; }
};
struct Delay : Source {
  Source *input;
  float line[4] = {};
  int cursor = 0;
  BOTH explicit Delay(Source *input) : input(input) {}
  BOTH int next() override {
    float old = line[cursor];
    line[cursor] = old / 2 + input->next();
    cursor = (cursor + 1) % 4;
    return int(old);
  }
};
// It reads its first input, and writes the others by an index.
struct Rotor : Source {
  Source *inputs[2];
  int turn;
  BOTH Rotor(Source *a, Source *b, int turn) : inputs{a, b}, turn(turn) {}
  BOTH int next() override {
    Source *first = inputs[0];
    inputs[turn % 2] = inputs[1];
    inputs[++turn % 2] = first;
    return first->next() + 5;
  }
};
struct Fuse : Source {
  Source *input;
  int left;
  BOTH int next() override { return left-- > 0 ? input->next() + 1 : 0; }
};
// It writes to another object, which it knows by its distance.
struct Patcher : Source {
  intptr_t distance;
  Source *replacement;
  int *delay;
  BOTH int next() override {
    if (--*delay == 0)
      *reinterpret_cast<Source **>(reinterpret_cast<intptr_t>(this) + distance) = replacement;
    return 7;
  }
};

BOTH int drain(Source &source, int count) {
  int sum = 0;
  while (count--)
    sum = sum * 3 % 10007 + source.next();
  return sum;
}

BOTH __noinline__ int drainApart(Source &source, int count) { return drain(source, count); }
BOTH __noinline__ void rewire(Doubler &doubler, Source *input) { doubler.input = input; }

struct Plain {
  BOTH static int run(int n) {
    Counter counter(n);
    Doubler inner(&counter);
    Delay delay(&inner);
    Doubler outer(&delay);
    return drain(outer, n + 6) + drainApart(outer, n);
  }
};
struct Rewired {
  BOTH static int run(int n) {
    Counter up(n);
    Countdown down(100);
    Doubler doubler(&up), outer(&doubler);
    int sum = 0;
    for (int round = 0; round <= n; ++round) {
      sum += drain(outer, 2);
      if (round == 2)
        rewire(doubler, &down);
    }
    return sum;
  }
};
struct Replaced {
  BOTH static int run(int n) {
    alignas(Counter) char room[sizeof(Counter)];
    Doubler doubler(new (room) Counter(n));
    int sum = 0;
    for (int round = 0; round <= n; ++round) {
      sum += drain(doubler, 2);
      if (round == 1)
        doubler.input = new (room) Countdown(sum);
    }
    return sum;
  }
};
struct Chosen {
  BOTH static int run(int n) {
    Counter up(n);
    Countdown down(n);
    Doubler doubler(&up);
    if (n % 2)
      doubler.input = &down;
    return drain(doubler, n + 1);
  }
};
struct Rotating {
  BOTH static int run(int n) {
    Counter up(n);
    Countdown down(50);
    Rotor rotor(&up, &down, n);
    Doubler outer(&rotor);
    return drain(outer, n + 4);
  }
};
struct Circular {
  BOTH static int run(int n) {
    Fuse a, b;
    a.input = &b, b.input = &a;
    a.left = b.left = n + 2;
    return drain(a, 2);
  }
};
struct Patched {
  BOTH static int run(int n) {
    Counter up(n);
    Countdown down(90);
    Doubler doubler(&up);
    int delay = n;
    Patcher patcher;
    patcher.distance =
        reinterpret_cast<intptr_t>(&doubler.input) - reinterpret_cast<intptr_t>(&patcher);
    patcher.replacement = &down, patcher.delay = &delay;
    Rotor both(&doubler, &patcher, 0);
    return drain(both, 4 * n + 4) + drain(doubler, 2);
  }
};

struct Node;
struct Visitor {
  BOTH virtual void visit(const Node &node, int weight) = 0;
};
struct Node {
  const Node *next;
  BOTH virtual void accept(Visitor &visitor) const { visitor.visit(*this, 1); }
};
struct HeavyNode : Node {
  BOTH void accept(Visitor &visitor) const override { visitor.visit(*this, 10); }
};
struct Weigher : Visitor {
  int total = 0;
  BOTH void visit(const Node &node, int weight) override {
    if (node.next)
      node.next->accept(*this);
    total = 2 * total + weight;
  }
};
struct Visited {
  BOTH static int run(int n) {
    Node light[2];
    HeavyNode heavy[2];
    const Node *head = nullptr;
    for (int i = 0; i < 4; ++i) {
      Node &node = n >> i & 1 ? heavy[i % 2] : light[i % 2];
      node.next = i == 2 ? nullptr : head;
      head = &node;
    }
    Weigher weigher;
    head->accept(weigher);
    return weigher.total;
  }
};

template <class Case> __global__ void play(int *out) { out[threadIdx.x] = Case::run(threadIdx.x); }

template <class Case> void check(const char *name) {
  constexpr int threadCount = 7;
  int *out = deviceArray<int>(threadCount);
  play<Case><<<1, threadCount>>>(out);
  expect(name, out, threadCount, Case::run);
}

int main() {
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  check<Plain>("plain");
  check<Rewired>("rewired");
  check<Replaced>("replaced");
  check<Chosen>("chosen");
  check<Rotating>("rotating");
  check<Circular>("circular");
  check<Patched>("patched");
  check<Visited>("visited");
  return pass();
}
