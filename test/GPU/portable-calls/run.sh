# Pointers and objects from the host and from other units work in each kind of build, and those
# that cannot work stop with one message.
set -u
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
  output=$(timeout 10 "$1/stops" "$2" "${@:4}") &&
    [[ $(grep -c 'ptxopt: the .* at .*stops.cu:[0-9]* in' <<<"$output") == 1 && $output == *"$3"* ]] ||
    fail "$1/stops $2 ${*:4}: $output"
}
for build in $builds; do
  for program in pointers objects sides units bystanders launches; do
    timeout 20 $build/$program || fail $build/$program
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
  stops $build virtual-base-member 'another module'
  for kind in pointer host-object device-object virtual-base; do
    stops $build $kind 'another module'
    # With expose-fnaddr any table may hold a virtual function, and so any table is read.
    [[ $build == exposed ]] || stops $build $kind 'another module' "$PWD/$build/liblate.so"
  done
  [[ $build == exposed ]] || stops $build garbage-vtable garbage
done
[[ ! $QUICK ]] || exit $((failures > 0))
# The device runtime has no PTX for most GPUs, so CUDA_FORCE_PTX_JIT cannot be used with it.
timeout 20 ./launches-jit || fail JIT launches
for program in pointers objects sides units bystanders; do
  CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_DISABLE=1 timeout 20 optimized/$program || fail JIT $program
  CUDA_MODULE_LOADING=EAGER timeout 20 plain/$program || fail eager $program
done
((failures == 0))
