# The runtime library finds, lists and copies functions in each kind of build.
set -eux
build() { ptxopt-nvcc -std=c++17 -arch="$ARCH" -Xptxas -pass=expose-fnaddr "$@"; }

build main.cu other.cu -lcuda -o plain &
build main.cu other.cu -lcuda -G -o debug &
build main.cu other.cu -lcuda -rdc=true -O3 -o rdc &
build main.cu other.cu -lcuda -Xptxas -pass=optimize -o optimized &
build plugin.cu -shared -Xcompiler -fPIC -o plugin.so &
build other.cu -cubin &
build other.cu plugin.cu -rdc=true -dlink -cubin -o linked.cubin &
wait

for program in plain debug rdc optimized; do timeout 30 ./$program; done
CUDA_MODULE_LOADING=EAGER timeout 30 ./plain
CUDA_FORCE_PTX_JIT=1 timeout 30 ./plain jit
