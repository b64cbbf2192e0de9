# Units exchange pointers and objects, whether they stay apart or meet, and whatever their flags.
set -u

# check NAME PASSES COMMON-FLAGS FLAGS-1 FLAGS-2 FLAGS-3
check() {
  local nvcc=(ptxopt-nvcc -std=c++17 -arch="$ARCH" -Xptxas -pass="$2" $3) number flags
  mkdir "$1"
  for number in 1 2 3; do
    flags=$((number + 3))
    "${nvcc[@]}" ${!flags} -c -DNUMBER=$number -DNAME=unit$number unit.cu -o "$1/$number.o" || return
  done
  "${nvcc[@]}" main.cu "$1"/?.o -o "$1/prog" && timeout 20 "$1/prog" || return
  [[ $EMULATED ]] || CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_DISABLE=1 timeout 60 "$1/prog"
}

jobs=()
start() { { check "$@" || ! echo "FAIL: $1"; } & jobs+=($!); }
apart="-DSTATEFUL=0 -DCONSTANTS=8192" crowded="-DSTATEFUL=1 -DCONSTANTS=8192"
mixed=(-maxrregcount=32 -G "-use_fast_math -gencode arch=compute_80,code=sm_80")
start apart portable-calls,optimize "$apart" "" -use_fast_math ""
start mixed portable-calls,optimize "$crowded" "${mixed[@]}"
if [[ ! $QUICK ]]; then
  start apart-mixed portable-calls "$apart" "${mixed[@]}"
  start objects portable-calls,optimize "-DSTATEFUL=0 -DCONSTANTS=8" "" "" ""
  start crowded portable-calls,optimize,guard-calls "$crowded" "" "" ""
  start exposed portable-calls,optimize,expose-fnaddr "$crowded" "" "" ""
  start exposed-mixed portable-calls,expose-fnaddr "$crowded" "${mixed[@]}"
  start relocatable portable-calls,optimize "-DSTATEFUL=1 -DCONSTANTS=6000" -rdc=true "" \
    "-rdc=true -maxrregcount=64"
fi
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit $status
