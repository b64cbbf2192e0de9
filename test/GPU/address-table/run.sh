# Every entry of the table is where its code is, and the module still works.
set -eux
include=$(dirname "$(command -v ptxopt)")/../include

# build NAME NVCC-OPTIONS PTXOPT-OPTIONS
build() {
  nvcc -arch="$ARCH" --keep-device-functions -ptx $2 module.cu -o - | cat - several-results.ptx >"$1.ptx"
  ptxopt -pass=expose-fnaddr --emit=cubin $3 "$1.ptx" -o "$1.cubin"
}
build plain "" "" &
build debug -G -Xptxas=-g &
build lines -lineinfo -Xptxas=-lineinfo &
build launch "-rdc=true -DLAUNCH" "" &
nvcc -std=c++17 -I"$include" main.cu -lcuda -o main
wait
ptxopt -pass=expose-fnaddr plain.ptx -o exposed.ptx
ptxas -arch="$ARCH" exposed.ptx -o stock.cubin

for loading in LAZY EAGER; do CUDA_MODULE_LOADING=$loading timeout 10 ./main plain.cubin real; done
timeout 10 ./main debug.cubin real
timeout 10 ./main lines.cubin real
timeout 10 ./main launch.cubin launch
timeout 10 ./main stock.cubin stock
