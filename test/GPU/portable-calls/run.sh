# Pointers and objects from the host and from other units work in each kind of build, and those
# that cannot work stop with one message.
set -u
export PTXOPT_CACHE_DIR=$PWD/cache
builds=optimized
bash build.sh optimized portable-calls,optimize -O3 &
if [[ ! $QUICK ]]; then
  builds+=" plain debug rdc exposed"
  bash build.sh plain portable-calls &
  bash build.sh debug portable-calls -G &
  bash build.sh rdc optimize,portable-calls -rdc=true -Xlinker --gc-sections &
  bash build.sh exposed portable-calls,optimize,expose-fnaddr &
  ptxopt-nvcc -arch="${ARCH/sm/compute}" -rdc=true -Xptxas -pass=portable-calls launches.cu -o launches-jit &
fi
wait

failures=0
fail() { echo "FAIL: $*" && failures=$((failures + 1)); }
# stops BUILD NAME MESSAGE [LIBRARY-TO-LOAD]
stops() {
  output=$(timeout 60 "$1/stops" "$2" "${@:4}") &&
    [[ $(grep -c 'ptxopt: the .* at .*stops.cu:[0-9]* in' <<<"$output") == 1 && $output == *"$3"* ]] ||
    fail "$1/stops $2 ${*:4}: $output"
}
for build in $builds; do
  for program in pointers objects sides units bystanders launches; do
    timeout 60 $build/$program || fail $build/$program
  done
  stops $build null 'null pointer'
  stops $build host-only "'hostOnly(int)', for which no __device__ version"
  # With -G the function has a device version, which stops at its call of the host's.
  if [[ $build == debug ]]; then
    stops $build needs-host "'needsHost(int)' (which is how nvcc compiles a call of a function with no __device__"
  else
    stops $build needs-host "'needsHost(int)', for which no __device__ version"
  fi
  stops $build garbage garbage
  stops $build null-vtable 'null pointer'
  for each in pointer:1 host-object:2 device-object:2 virtual-base:3 virtual-base-member:1; do
    kind=${each%:*} late=$PWD/$build/liblate.so
    RESULT=${each#*:} timeout 60 $build/stops $kind || fail "$build: linking $kind"
    RESULT=${each#*:} timeout 60 $build/stops $kind "$late" || fail "$build: linking $kind late"
    PTXOPT_LOADER='' stops $build $kind "'libstops.so', which could not be linked"
    # With expose-fnaddr any table may hold a virtual function, and so any table is read.
    [[ $build == exposed || $kind == virtual-base-member ]] ||
      PTXOPT_LOADER='' stops $build $kind "'liblate.so', which could not be linked" "$late"
  done
  [[ $build == exposed ]] || stops $build garbage-vtable garbage
done
[[ ! $QUICK ]] || exit $((failures > 0))
# The device runtime has no PTX for most GPUs, so CUDA_FORCE_PTX_JIT cannot be used with it.
timeout 60 ./launches-jit || fail JIT launches
for program in pointers objects sides units bystanders; do
  CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_DISABLE=1 timeout 60 optimized/$program || fail JIT $program
  CUDA_MODULE_LOADING=EAGER timeout 60 plain/$program || fail eager $program
done
((failures == 0))
