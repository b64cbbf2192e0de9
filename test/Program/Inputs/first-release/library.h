#pragma once

using Op = int (*)(int);
struct Model {
  __host__ __device__ virtual int value() const = 0;
};

Op libraryFunction();
Model *libraryObject();
void buildInLibrary(Model **out);
void applyInLibrary(int *out, Op op, Model *const *model);
