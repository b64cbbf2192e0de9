#pragma once

using Op = int (*)(int);
inline __device__ int next(int x) { return x + 1; }
