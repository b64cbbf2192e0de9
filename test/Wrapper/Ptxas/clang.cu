// REQUIRES: ptxas, clang++
// RUN: env PTXOPT_PASSES=expose-fnaddr clang++ -x cuda --cuda-device-only -nocudainc -nocudalib \
// RUN:   --cuda-gpu-arch=sm_80 -Xclang -target-feature -Xclang +ptx70 --no-cuda-version-check \
// RUN:   --ptxas-path=%{build}/bin/ptxopt-ptxas -c %s -o %t.cubin
// RUN: %{relocs} %t.cubin | FileCheck %s
// CHECK: R_CUDA_64 {{.*}}kernel

__attribute__((global)) void kernel(int *out) { *out = 1; }
