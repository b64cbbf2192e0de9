// The device calls the host's instances of templates over lambdas, and lambdas of packs.
#include "classes.h"

using Op = int (*)(int);
using Call = int (*)(const void *, int);

template <class F> BOTH int invoke(const void *f, int x) { return (*(const F *)f)(x); }
struct Function {
  BOTH virtual int operator()(int) const = 0;
};
template <class F> struct Boxed : Function {
  char before = 2;
  F f;
  short after = 2;
  BOTH explicit Boxed(F f) : f(f) {}
  BOTH int operator()(int x) const override { return f(x) + before - after; }
};

__global__ void callOp(int *out, Op op) { *out = op(1); }
__global__ void callErased(int *out, Call call, const void *f) { *out = call(f, 1); }
__global__ void callBoxed(int *out, Function *f) { *out = (*f)(1); }

template <class F> void check(int line, F f) {
  same("erased", line, run(callErased, invoke<F>, upload(f)), f(1));
  same("boxed", line, run(callBoxed, upload(Boxed<F>(f))), f(1));
}

template <class... F> struct Overloaded : F... {
  using F::operator()...;
};
template <class... F> Overloaded(F...) -> Overloaded<F...>;

BOTH auto scale(int a, char b) {
  return [=](int x) { return b + x * a; };
}
BOTH auto scale(double a) {
  return [a, two = 2](int x) { return int(x * a) * two; };
}
BOTH auto either(int a, int b) {
  return Overloaded{[=](float) { return b; }, [=](int x) { return x + a; }};
}
template <class... A> BOTH auto sum(A... a) {
  return [=](int x) { return int((x + ... + a)); };
}
template <class F, class G> BOTH auto compose(F f, G g) {
  return [=](int x) { return f(g(x)); };
}

template <int... n> BOTH Op plain(int index) {
  Op ops[] = {[](int x) { return x + n; }...};
  return ops[index];
}
template <class... T> Op extended(int index) {
  Op ops[] = {[] BOTH(int x) { return x + int(sizeof(T)); }...};
  return ops[index];
}
template <int... n> BOTH void folded(Op *ops) {
  (..., (*ops++ = [](int x) { return x * n; }));
}

/// GCC captures this constant, and nvcc's front end does not.
BOTH auto unsure(int a) {
  const float two = 2;
  return [=](int x) { return int(x * two) + a; };
}

int main(int count, char **) {
  int a = 4, b = 7;
  check(__LINE__, scale(3, 5));
  check(__LINE__, scale(2.5));
  check(__LINE__, either(a, b));
  check(__LINE__, sum(1, 2.0, char(3)));
  check(__LINE__, [=] BOTH(int x) { return x + a * b; });
  check(__LINE__, [] BOTH(int x) { return x + 9; });
  check(__LINE__, compose([=] BOTH(int x) { return x - a; }, scale(8.0)));
  check(__LINE__, Overloaded{[=] BOTH(float) { return b; }, [=] BOTH(int x) { return x + a; }});

  Op ops[3];
  folded<5, 6, 7>(ops);
  for (int index = 0; index < 3; ++index) {
    EXPECT(run(callOp, plain<10, 20, 30>(index)), 11 + 10 * index);
    EXPECT(run(callOp, extended<char, short, int>(index)), 1 + (1 << index));
    EXPECT(run(callOp, ops[index]), 5 + index);
  }
  if (count > 1)
    check(__LINE__, unsure(a));
  return pass();
}
