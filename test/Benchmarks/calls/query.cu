// A filter and projection over a columnar table with NULLs, evaluated row by row from an expression
// tree. -DBY_HAND: one tagged node type, walked by a switch. The tree is still run-time data; the
// walk is a template on the remaining depth, so it needs no recursion.
#include "bench.h"

enum ColumnId { kQuantity, kPrice, kDiscount, kShipDate, kRegion, kNumColumns };
constexpr int32_t kNullMarker = -1;

struct Table {
  const int32_t *columns[kNumColumns];
  int64_t num_rows;
};
struct Datum {
  int64_t value;
  bool is_null;
  __device__ bool IsTrue() const { return !is_null && value != 0; }
  __device__ bool IsFalse() const { return !is_null && value == 0; }
};

enum class Op { kColumn, kConstant, kLess, kGreaterEqual, kEqual, kMultiply, kAnd, kOr };

template <Op op> __device__ Datum Apply(Datum a, Datum b) {
  if (a.is_null || b.is_null)
    return {0, true};
  if constexpr (op == Op::kLess)
    return {a.value < b.value, false};
  else if constexpr (op == Op::kGreaterEqual)
    return {a.value >= b.value, false};
  else if constexpr (op == Op::kEqual)
    return {a.value == b.value, false};
  else
    return {a.value * b.value, false};
}

#ifndef BY_HAND
class Expr {
public:
  __device__ virtual ~Expr() {}
  __device__ virtual Datum Eval(const Table &table, int64_t row) const = 0;
};
class ColumnRef final : public Expr {
public:
  __device__ explicit ColumnRef(int index) : index_(index) {}
  __device__ Datum Eval(const Table &table, int64_t row) const override {
    const int32_t raw = table.columns[index_][row];
    return {raw, raw == kNullMarker};
  }

private:
  const int index_;
};
class Constant final : public Expr {
public:
  __device__ explicit Constant(int64_t value) : value_(value) {}
  __device__ Datum Eval(const Table &, int64_t) const override { return {value_, false}; }

private:
  const int64_t value_;
};
class BinaryExpr : public Expr {
public:
  __device__ BinaryExpr(const Expr *left, const Expr *right) : left_(left), right_(right) {}
  __device__ ~BinaryExpr() override {
    delete left_;
    delete right_;
  }

protected:
  const Expr *left_, *right_;
};
template <Op op> class ScalarExpr final : public BinaryExpr {
public:
  using BinaryExpr::BinaryExpr;
  __device__ Datum Eval(const Table &table, int64_t row) const override {
    const Datum a = left_->Eval(table, row);
    return Apply<op>(a, right_->Eval(table, row));
  }
};
class AndExpr final : public BinaryExpr {
public:
  using BinaryExpr::BinaryExpr;
  __device__ Datum Eval(const Table &table, int64_t row) const override {
    const Datum a = left_->Eval(table, row);
    if (a.IsFalse())
      return a;
    const Datum b = right_->Eval(table, row);
    return b.IsFalse() ? b : Datum{1, a.is_null || b.is_null};
  }
};
class OrExpr final : public BinaryExpr {
public:
  using BinaryExpr::BinaryExpr;
  __device__ Datum Eval(const Table &table, int64_t row) const override {
    const Datum a = left_->Eval(table, row);
    if (a.IsTrue())
      return a;
    const Datum b = right_->Eval(table, row);
    return b.IsTrue() ? b : Datum{0, a.is_null || b.is_null};
  }
};
__device__ Expr *Col(int index) { return new ColumnRef(index); }
__device__ Expr *Lit(int64_t value) { return new Constant(value); }
__device__ Expr *And(Expr *a, Expr *b) { return new AndExpr(a, b); }
__device__ Expr *Or(Expr *a, Expr *b) { return new OrExpr(a, b); }
template <Op op> __device__ Expr *Call(Expr *a, Expr *b) { return new ScalarExpr<op>(a, b); }
#else
struct Expr {
  Op op;
  int64_t payload;
  const Expr *left, *right;

  // kDepth bounds the number of operators between this node and a leaf.
  template <int kDepth = 4> __device__ Datum Eval(const Table &table, int64_t row) const {
    if (op == Op::kConstant)
      return {payload, false};
    if constexpr (kDepth > 0) {
      if (op != Op::kColumn) {
        const Datum a = left->Eval<kDepth - 1>(table, row);
        if ((op == Op::kAnd && a.IsFalse()) || (op == Op::kOr && a.IsTrue()))
          return a;
        const Datum b = right->Eval<kDepth - 1>(table, row);
        switch (op) {
        case Op::kLess:
          return Apply<Op::kLess>(a, b);
        case Op::kGreaterEqual:
          return Apply<Op::kGreaterEqual>(a, b);
        case Op::kEqual:
          return Apply<Op::kEqual>(a, b);
        case Op::kMultiply:
          return Apply<Op::kMultiply>(a, b);
        case Op::kAnd:
          return b.IsFalse() ? b : Datum{1, a.is_null || b.is_null};
        default:
          return b.IsTrue() ? b : Datum{0, a.is_null || b.is_null};
        }
      }
    }
    const int32_t raw = table.columns[payload][row];
    return {raw, raw == kNullMarker};
  }
};
__device__ Expr *Col(int index) { return new Expr{Op::kColumn, index, nullptr, nullptr}; }
__device__ Expr *Lit(int64_t value) { return new Expr{Op::kConstant, value, nullptr, nullptr}; }
template <Op op> __device__ Expr *Call(Expr *a, Expr *b) { return new Expr{op, 0, a, b}; }
__device__ Expr *And(Expr *a, Expr *b) { return Call<Op::kAnd>(a, b); }
__device__ Expr *Or(Expr *a, Expr *b) { return Call<Op::kOr>(a, b); }
#endif

struct Plan {
  const Expr *predicate, *projection;
};

// SELECT price * discount WHERE (shipdate >= 400 AND shipdate < 1900 AND (quantity < 24 OR
// discount >= 7)) OR (region = 3 AND price * quantity >= 150000)
__global__ void BuildPlan(Plan *plan) {
  Expr *in_window = And(Call<Op::kGreaterEqual>(Col(kShipDate), Lit(400)),
                        Call<Op::kLess>(Col(kShipDate), Lit(1900)));
  Expr *cheap =
      Or(Call<Op::kLess>(Col(kQuantity), Lit(24)), Call<Op::kGreaterEqual>(Col(kDiscount), Lit(7)));
  Expr *gross = Call<Op::kMultiply>(Col(kPrice), Col(kQuantity));
  Expr *large =
      And(Call<Op::kEqual>(Col(kRegion), Lit(3)), Call<Op::kGreaterEqual>(gross, Lit(150000)));
  plan->predicate = Or(And(in_window, cheap), large);
  plan->projection = Call<Op::kMultiply>(Col(kPrice), Col(kDiscount));
}

__global__ void FillColumn(int32_t *column, uint32_t seed, uint32_t range) {
  const uint32_t row = blockIdx.x * blockDim.x + threadIdx.x, hash = mix(row ^ seed);
  column[row] = hash >> 26 == 0 ? kNullMarker : static_cast<int32_t>(hash % range);
}

__global__ void Scan(const Plan *plan, Table table, int64_t *partial_sums) {
  const int64_t first = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x;
  int64_t sum = 0;
  for (int64_t row = first; row < table.num_rows; row += stride) {
    if (!plan->predicate->Eval(table, row).IsTrue())
      continue;
    const Datum result = plan->projection->Eval(table, row);
    if (!result.is_null)
      sum += result.value;
  }
  partial_sums[first] = sum;
}

int main() {
  constexpr int kRows = 1 << 24, kBlocks = 4096, kThreads = 256;
  constexpr uint32_t kRanges[kNumColumns] = {50, 10000, 11, 2500, 5};
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  Table table{{}, kRows};
  for (int c = 0; c < kNumColumns; ++c) {
    int32_t *column = deviceArray<int32_t>(kRows);
    FillColumn<<<kRows / kThreads, kThreads>>>(column, mix(c + 1), kRanges[c]);
    table.columns[c] = column;
  }
  Plan *plan = deviceArray<Plan>(1);
  BuildPlan<<<1, 1>>>(plan);
  int64_t *sums = deviceArray<int64_t>(kBlocks * kThreads);
  report("query", sums, kBlocks * kThreads,
         [&] { Scan<<<kBlocks, kThreads>>>(plan, table, sums); });
}
