// Each file has its own idea of these, as files that never met do.
struct Shape {
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  __device__ int area() const override { return AREA; }
};
inline __device__ int flushed(int) {
  volatile float tiny = 1e-30f;
  return tiny * 1e-10f == 0;
}
using Op = int (*)(int);
static __global__ void build(Shape **shape, Op *op) {
  *shape = new Square;
  *op = flushed;
}
static __global__ void evaluate(Shape **shape, Op *op, int *out) {
  *out = (*shape)->area() + (*op)(0);
}
static void run(int want) {
  Shape **shape = deviceArray<Shape *>(1);
  Op *op = deviceArray<Op>(1);
  int *out = deviceArray<int>(1);
  build<<<1, 1>>>(shape, op);
  evaluate<<<1, 1>>>(shape, op, out);
  expect("area", out, 1, [=](int) { return want; });
}
void runFast(), runDebug();
