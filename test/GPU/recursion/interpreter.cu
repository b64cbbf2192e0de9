// All threads run one script, and take different ways through it. Its statements and expressions
// call one another, with arguments of several kinds.

#include "../check.h"

#define BOTH __host__ __device__

struct Variables {
  unsigned values[4];
};
struct Expression {
  BOTH virtual unsigned evaluate(Variables &variables, double scale, char bias) const = 0;
};
struct Statement {
  BOTH virtual void run(Variables &variables, unsigned long long fuel) const = 0;
};

struct Read : Expression {
  int index;
  BOTH explicit Read(int index) : index(index) {}
  BOTH unsigned evaluate(Variables &variables, double scale, char bias) const override {
    return variables.values[index] * unsigned(scale) + bias;
  }
};
template <unsigned factor> struct Sum : Expression {
  const Expression *left, *right;
  BOTH Sum(const Expression *left, const Expression *right) : left(left), right(right) {}
  BOTH unsigned evaluate(Variables &variables, double scale, char bias) const override {
    unsigned first = left->evaluate(variables, scale + 1, bias);
    return first % factor ? first + right->evaluate(variables, scale, bias + 1) : first / factor;
  }
};
struct Call : Expression {
  const Statement *body;
  BOTH explicit Call(const Statement *body) : body(body) {}
  BOTH unsigned evaluate(Variables &variables, double scale, char bias) const override {
    Variables own = {{variables.values[1], unsigned(bias), unsigned(scale), 0}};
    body->run(own, variables.values[0] % 3);
    return own.values[bias % 4] + own.values[3];
  }
};

struct Assign : Statement {
  int index;
  const Expression *value;
  BOTH Assign(int index, const Expression *value) : index(index), value(value) {}
  BOTH void run(Variables &variables, unsigned long long fuel) const override {
    variables.values[index] += value->evaluate(variables, 3, char(fuel));
  }
};
struct While : Statement {
  const Expression *test;
  const Statement *first, *second;
  BOTH While(const Expression *test, const Statement *first, const Statement *second)
      : test(test), first(first), second(second) {}
  BOTH void run(Variables &variables, unsigned long long fuel) const override {
    for (; fuel && test->evaluate(variables, 1, 2) % 5; --fuel)
      first->run(variables, fuel);
    second->run(variables, fuel + 1);
  }
};

BOTH const Statement *makeScript() {
  const Expression *x = new Read(0), *y = new Read(1), *sum = new Sum<3>(x, new Sum<2>(y, x));
  const Statement *inner = new While(sum, new Assign(0, sum), new Assign(3, y));
  return new While(x, new Assign(1, new Sum<5>(new Call(inner), sum)), inner);
}

BOTH int interpret(const Statement *script, unsigned thread) {
  Variables variables = {{thread, 7 * thread + 1, 0, 0}};
  script->run(variables, thread % 6);
  return (variables.values[0] + 3 * variables.values[1] + 5 * variables.values[3]) % 1000003;
}

__global__ void build(const Statement **script) { *script = makeScript(); }
__global__ void execute(const Statement *const *script, int *out) {
  // Some warps are not whole.
  if (threadIdx.x % 40 != 37)
    out[threadIdx.x] = interpret(*script, threadIdx.x);
}

int main() {
  constexpr int threadCount = 70;
  CK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
  const Statement *onHost = makeScript(), **script = deviceArray<const Statement *>(1);
  int *out = deviceArray<int>(threadCount);
  build<<<1, 1>>>(script);
  execute<<<1, threadCount>>>(script, out);
  expect("results", out, threadCount,
         [&](int thread) { return thread % 40 == 37 ? -1 : interpret(onHost, thread); });
  return pass();
}
