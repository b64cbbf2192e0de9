# Pointers and objects from the host and from other units work in each kind of build, and those
# that cannot work stop with one message.
set -u
bash build.sh plain portable-calls &
bash build.sh optimized portable-calls,optimize -O3 &
bash build.sh debug portable-calls -G &
bash build.sh rdc optimize,portable-calls -rdc=true -Xlinker --gc-sections &
bash build.sh exposed portable-calls,optimize,expose-fnaddr &
wait

failures=0
fail() { echo "FAIL: $*" && failures=$((failures + 1)); }
stops() {
  output=$(timeout 10 "$1/stops" "$2") &&
    [[ $(grep -c 'ptxopt: the call at .*stops.cu:[0-9]* in' <<<"$output") == 1 && $output == *"$3"* ]] ||
    fail "$1/stops $2: $output"
}
for build in plain optimized debug rdc exposed; do
  for program in pointers objects units; do
    timeout 20 $build/$program || fail $build/$program
  done
  stops $build null 'null pointer'
  stops $build host-only 'host-only function'
  stops $build garbage garbage
  for kind in pointer host-object device-object; do stops $build $kind 'another module'; done
done
for program in pointers objects units; do
  CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_DISABLE=1 timeout 20 optimized/$program || fail JIT $program
  CUDA_MODULE_LOADING=EAGER timeout 20 plain/$program || fail eager $program
done
((failures == 0))
