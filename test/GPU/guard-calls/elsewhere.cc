// A class of which faults.cu knows nothing.
#include <new>

struct Shape {
  virtual int sides() const = 0;
};
struct Triangle : Shape {
  int sides() const override { return 3; }
};

void buildElsewhere(void *place) { new (place) Triangle; }
