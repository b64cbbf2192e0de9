// The data says which objects on the stack wrap which. `plan` is the same for a whole block.

#include "../check.h"

#define BOTH __host__ __device__

struct Source {
  BOTH virtual bool next(int &value) = 0;
};
struct Range : Source {
  int at, end;
  BOTH Range(int first, int count) : at(first), end(first + count) {}
  BOTH bool next(int &value) override {
    if (at >= end)
      return false;
    value = at++;
    return true;
  }
};
struct Without : Source {
  Source *input;
  int factor;
  BOTH Without(Source *input, int factor) : input(input), factor(factor) {}
  BOTH bool next(int &value) override {
    while (input->next(value))
      if (value % factor)
        return true;
    return false;
  }
};
struct Scaled : Source {
  Source *input;
  int gain;
  BOTH Scaled(Source *input, int gain) : input(input), gain(gain) {}
  BOTH bool next(int &value) override {
    if (!input->next(value))
      return false;
    value = value * gain + 1;
    return true;
  }
};
struct First : Source {
  Source *input;
  int left;
  BOTH First(Source *input, int count) : input(input), left(count) {}
  BOTH bool next(int &value) override { return left-- > 0 && input->next(value); }
};

BOTH int drain(Source &source) {
  unsigned sum = 0;
  for (int value; source.next(value);)
    sum = sum * 3 + value;
  return sum % 1000003;
}

BOTH __forceinline__ int chain(int plan, int n) {
  Range range(n, 20 + n);
  Source *head = &range;
  Without odd(head, 2);
  if (plan & 1)
    head = &odd;
  Scaled scaled(head, 5);
  if (plan & 2)
    head = &scaled;
  Without rough(head, 3);
  if (plan & 4)
    head = &rough;
  First first(head, 4 + n % 5);
  if (plan & 8)
    head = &first;
  return drain(*head);
}

struct Optional {
  BOTH static int run(int plan, int n) { return chain(plan, n); }
};
struct Divergent {
  BOTH static int run(int plan, int n) { return chain(plan + n, n); }
};
struct Switched {
  BOTH static int run(int plan, int n) {
    Range range(n, 9);
    Without odd(&range, 2);
    Scaled scaled(&odd, plan);
    Source *head = nullptr;
    int value = 0;
    if (plan % 4 == 1) {
      range.next(value);
      head = &odd;
    } else if (plan % 4 == 2) {
      scaled.next(value);
      head = &scaled;
    } else if (plan % 4 == 3) {
      head = &range;
    }
    return value + (head ? drain(*head) : -1) + range.at;
  }
};
struct EachRound {
  BOTH static int run(int plan, int n) {
    Range range(n, 40);
    Scaled scaled(&range, 7);
    int sum = 0;
    for (int round = 0; round <= plan; ++round) {
      First first(plan >> round % 4 & 1 ? static_cast<Source *>(&scaled) : &range, 3);
      sum += drain(first);
    }
    return sum;
  }
};
// Each round builds on the choice of the one before.
struct Carried {
  BOTH static int run(int plan, int n) {
    Range range(n, 30);
    Scaled scaled(&range, 3);
    Source *head = &range;
    int sum = 0;
    for (int round = 0, value; round < 6 && head->next(value); ++round) {
      sum = 2 * sum + value;
      if (plan >> round & 1)
        head = head == &range ? static_cast<Source *>(&scaled) : &range;
    }
    return sum;
  }
};
struct Together {
  BOTH static int run(int plan, int n) {
    Range range(n, 4);
    Scaled scaled(&range, 3);
    Source *head = plan % 2 ? static_cast<Source *>(&scaled) : &range;
    int sum = 0;
    for (int round = 0, value = 0; round < 4; ++round) {
      head->next(value);
#ifdef __CUDA_ARCH__
      sum += value + __syncthreads_count(1);
#else
      sum += value + 32;
#endif
    }
    return sum;
  }
};

constexpr int planCount = 16, threadCount = 32;

template <class Case> __global__ void play(int *out) {
  out[blockIdx.x * threadCount + threadIdx.x] = Case::run(blockIdx.x, threadIdx.x);
}

template <class Case> void check(const char *name) {
  int *out = deviceArray<int>(planCount * threadCount);
  play<Case><<<planCount, threadCount>>>(out);
  expect(name, out, planCount * threadCount,
         [](int i) { return Case::run(i / threadCount, i % threadCount); });
}

int main() {
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  check<Optional>("optional");
  check<Divergent>("divergent");
  check<Switched>("switched");
  check<EachRound>("each round");
  check<Carried>("carried");
  check<Together>("together");
  return pass();
}
