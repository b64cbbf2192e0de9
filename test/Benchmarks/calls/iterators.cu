// Java-style iterators, composed on each thread's stack and drained by ordinary loops.
// -DBY_HAND: the adapters and consumers are templates over their sources and functions.
#include "bench.h"

using Value = uint32_t;

#ifdef BY_HAND
#define IMPLEMENTS(Interface)
#define GENERIC(...) template <__VA_ARGS__>
#else
#define IMPLEMENTS(Interface) : public Interface
#define GENERIC(...)

class Iterator {
public:
  __device__ virtual bool hasNext() = 0;
  __device__ virtual Value next() = 0;
};

class Function {
public:
  __device__ virtual Value apply(Value value) const = 0;
};

class BiFunction {
public:
  __device__ virtual Value apply(Value left, Value right) const = 0;
};

class Predicate {
public:
  __device__ virtual bool test(Value value) const = 0;
};

using OtherIterator = Iterator;
#endif

class RangeIterator IMPLEMENTS(Iterator) {
  Value current, end, step;

public:
  __device__ RangeIterator(Value begin, Value end, Value step = 1)
      : current(begin), end(end), step(step) {}
  __device__ bool hasNext() { return current < end; }
  __device__ Value next() {
    Value result = current;
    current += step;
    return result;
  }
};

GENERIC(class Iterator, class Function)
class MapIterator IMPLEMENTS(Iterator) {
  Iterator &source;
  const Function &mapper;

public:
  __device__ MapIterator(Iterator &source, const Function &mapper)
      : source(source), mapper(mapper) {}
  __device__ bool hasNext() { return source.hasNext(); }
  __device__ Value next() { return mapper.apply(source.next()); }
};

GENERIC(class Iterator, class Predicate)
class FilterIterator IMPLEMENTS(Iterator) {
  Iterator &source;
  const Predicate &predicate;
  Value pending = 0;
  bool ready = false;

public:
  __device__ FilterIterator(Iterator &source, const Predicate &predicate)
      : source(source), predicate(predicate) {}
  __device__ bool hasNext() {
    while (!ready && source.hasNext()) {
      pending = source.next();
      ready = predicate.test(pending);
    }
    return ready;
  }
  __device__ Value next() {
    hasNext();
    ready = false;
    return pending;
  }
};

GENERIC(class Iterator, class OtherIterator, class BiFunction)
class ZipIterator IMPLEMENTS(Iterator) {
  Iterator &left;
  OtherIterator &right;
  const BiFunction &combiner;

public:
  __device__ ZipIterator(Iterator &left, OtherIterator &right, const BiFunction &combiner)
      : left(left), right(right), combiner(combiner) {}
  __device__ bool hasNext() { return left.hasNext() && right.hasNext(); }
  __device__ Value next() {
    Value first = left.next();
    return combiner.apply(first, right.next());
  }
};

class ColumnLookup IMPLEMENTS(Function) {
  const Value *column;

public:
  __device__ explicit ColumnLookup(const Value *column) : column(column) {}
  __device__ Value apply(Value row) const { return column[row]; }
};

class Discount IMPLEMENTS(Function) {
  Value percent;

public:
  __device__ explicit Discount(Value percent) : percent(percent) {}
  __device__ Value apply(Value price) const { return price - price * percent / 100; }
};

class Product IMPLEMENTS(BiFunction) {
public:
  __device__ Value apply(Value left, Value right) const { return left * right; }
};

class AtLeast IMPLEMENTS(Predicate) {
  Value threshold;

public:
  __device__ explicit AtLeast(Value threshold) : threshold(threshold) {}
  __device__ bool test(Value value) const { return value >= threshold; }
};

GENERIC(class Iterator)
__device__ Value sum(Iterator &values) {
  Value total = 0;
  while (values.hasNext()) {
    total += values.next();
  }
  return total;
}

GENERIC(class Iterator)
__device__ Value maximum(Iterator &values) {
  Value best = 0;
  while (values.hasNext()) {
    best = max(best, values.next());
  }
  return best;
}

__global__ void fillOrders(Value *prices, Value *quantities) {
  Value row = blockIdx.x * blockDim.x + threadIdx.x;
  prices[row] = 100 + mix(row) % 900;
  quantities[row] = 1 + mix(~row) % 9;
}

// For a sliding window of orders: the revenue from large orders, plus the top sampled sale price.
__global__ void summarize(const Value *prices, const Value *quantities, Value window, Value *out) {
  Value first = blockIdx.x * blockDim.x + threadIdx.x;
  ColumnLookup priceOf(prices), quantityOf(quantities);
  Product product;
  AtLeast large(1000);
  Discount discount(5 + first % 20);

  RangeIterator priceRows(first, first + window), quantityRows(first, first + window);
  MapIterator unitPrices(priceRows, priceOf);
  MapIterator units(quantityRows, quantityOf);
  ZipIterator totals(unitPrices, units, product);
  FilterIterator largeTotals(totals, large);
  Value revenue = sum(largeTotals);

  RangeIterator sampleRows(first, first + window, 4);
  MapIterator listPrices(sampleRows, priceOf);
  MapIterator salePrices(listPrices, discount);
  out[first] = revenue + maximum(salePrices);
}

int main() {
  const int windows = 1 << 20, window = 96, rows = windows + 256;
  Value *prices = deviceArray<Value>(rows), *quantities = deviceArray<Value>(rows);
  Value *out = deviceArray<Value>(windows);
  fillOrders<<<rows / 256, 256>>>(prices, quantities);
  report("iterators", out, windows,
         [&] { summarize<<<windows / 256, 256>>>(prices, quantities, window, out); });
}
