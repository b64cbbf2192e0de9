// Each dynamic_cast and typeid gives on the device what it gives on the host.
#include "classes.h"

namespace {
struct Twin : Body {};
} // namespace
template <class T> struct Holder : Charged, Body {
  T value = 9;
};

struct Left : virtual Body {
  int left = 1;
};
struct Right : virtual Body, virtual Charged {
  int right = 2;
};
struct Diamond : Left, Right {};

struct First : Body {};
struct Second : Body {};
struct Repeated : First, Second, Charged {};

struct Secret : Charged, private Body {
  BOTH Body *body() { return this; }
};

struct Answers {
  long of[24];
};

template <class To, class From> BOTH long distance(From *object) {
  To *result = dynamic_cast<To *>(object);
  return result ? (char *)result - (char *)object : 1;
}

template <class From> BOTH void ask(Answers *out, From *p) {
  From &r = *p;
  *out = {{distance<Body>(p),
           distance<Charged>(p),
           distance<Tagged>(p),
           distance<const Ion>(p),
           distance<Twin>(p),
           distance<Holder<int>>(p),
           distance<Holder<char>>(p),
           distance<Left>(p),
           distance<Right>(p),
           distance<Diamond>(p),
           distance<First>(p),
           distance<Second>(p),
           distance<Repeated>(p),
           distance<Secret>(p),
           distance<void>(p),
           distance<Ion>((From *)nullptr),
           typeid(*p) == typeid(Ion),
           typeid(r) != typeid(From),
           typeid(r) == typeid(const Holder<int> &),
           typeid(Twin) == typeid(p[0]),
           typeid(p) == typeid(From *),
           typeid(r) == typeid(Diamond)}};
}
template <class From> __global__ void askDevice(Answers *out, From *p) { ask(out, p); }

template <class From> void compare(int line, From *object, From *model) {
  Answers got = run(askDevice<From>, object), wanted;
  ask(&wanted, model);
  for (int index = 0; index < 24; ++index)
    same("casts.cu", 100 * line + index, got.of[index], wanted.of[index]);
}
#define COMPARE(Class, ...)                                                                        \
  for (Class *object : {builtOnHost<Class>(), builtOnDevice<Class>()}) {                           \
    Class model;                                                                                   \
    auto part = [](Class *p) { return __VA_ARGS__; };                                              \
    compare(__LINE__, part(object), part(&model));                                                 \
  }

struct Comparable {
  BOTH virtual bool equals(const Comparable &) const = 0;
  BOTH virtual const std::type_info &type() const { return typeid(*this); }
};
template <class T> struct Value : Comparable {
  T value = 4;
  BOTH bool equals(const Comparable &other) const override {
    return typeid(other) == typeid(Value) && dynamic_cast<const Value &>(other).value == value;
  }
};

__global__ void equal(int *out, Comparable *a, Comparable *b) { *out = a->equals(*b); }
__global__ void hasType(int *out, Comparable *a, const std::type_info *type) {
  *out = a->type() == *type;
}
__global__ void references(int *out, Body *body) {
  int evaluated = 0;
  bool isInt = typeid(++evaluated) == typeid(int),
       isIon = typeid(*(++evaluated, body)) == typeid(Ion);
  *out = dynamic_cast<Charged &>(*body).charge + dynamic_cast<Ion &&>(*body).level +
         10 * (isInt + isIon) + 100 * evaluated;
}
__global__ void tag(int *out, Body *body) {
  auto *tagged = dynamic_cast<Tagged *>(body);
  *out = tagged                                                        ? tagged->tag
         : dynamic_cast<Twin *>(body) || typeid(*body) == typeid(Twin) ? -1
                                                                       : 0;
}

int main() {
  COMPARE(Body, p);
  COMPARE(Ion, (Body *)p);
  COMPARE(Ion, (Charged *)p);
  COMPARE(Twin, (Body *)p);
  COMPARE(Holder<int>, (Body *)p);
  COMPARE(Left, (Body *)p);
  COMPARE(Diamond, (Body *)p);
  COMPARE(Diamond, (Charged *)p);
  COMPARE(Diamond, (Right *)p);
  COMPARE(Repeated, (Body *)(Second *)p);
  COMPARE(Repeated, (Charged *)p);
  COMPARE(Secret, p->body());
  COMPARE(Secret, (Charged *)p);

  Comparable *number = builtOnHost<Value<int>>(), *letter = builtOnHost<Value<char>>();
  EXPECT(run(equal, number, builtOnHost<Value<int>>()), 1);
  EXPECT(run(equal, number, letter), 0);
  EXPECT(run(hasType, letter, &typeid(Value<char>)), 1);
  EXPECT(run(hasType, letter, &typeid(Value<int>)), 0);
  EXPECT(run(references, builtOnHost<Ion>()), 124);
  EXPECT(run(tag, otherIon()), 5);
  EXPECT(run(tag, otherTwin()), 0);
  EXPECT(run(tag, builtOnDevice<Twin>()), -1);
  return pass();
}
