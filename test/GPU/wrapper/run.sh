# Programs that the wrappers build run, and debuggers still know their lines.
set -eux
build() { ptxopt-nvcc -arch="$ARCH" -Xptxas -pass=expose-fnaddr "$@"; }

build ../cases/kernel-address/main.cu -o plain &
build ../cases/kernel-address/main.cu -G -o debug &
build ../cases/kernel-address/main.cu -rdc=true -o rdc &
build device-launch.cu -rdc=true -o launch &
build fault.cu -lineinfo -o fault-lines &
build fault.cu -g -G -o fault-debug &
optimize() { ptxopt-nvcc -arch="$ARCH" -Xptxas -pass=optimize -rdc=true "$@"; }
optimize caller.cu supplier.cu -o closed &
optimize caller.cu supplier.cu -Xptxas -pass=expose-fnaddr -DLAUNCH -o closed-launch &
wait
for program in plain debug rdc launch closed closed-launch; do timeout 10 ./$program; done
CUDA_FORCE_PTX_JIT=1 timeout 10 ./closed

if command -v compute-sanitizer; then
  timeout 30 compute-sanitizer ./fault-lines | grep 'fault.cu:3'
fi
if command -v cuda-gdb; then
  timeout 30 cuda-gdb -batch -ex 'set breakpoint pending on' -ex 'break fault.cu:3' -ex run \
    -ex backtrace ./fault-debug |
    grep '#0 .*fault.cu:3'
fi
if python3 -c 'import torch, triton'; then
  PTXOPT_PASSES=expose-fnaddr TRITON_PTXAS_PATH=$(command -v ptxopt-ptxas) \
    TRITON_CACHE_DIR=$PWD/cache timeout 60 python3 add.py
fi
