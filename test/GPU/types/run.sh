# dynamic_cast and typeid on the device, calls on the host of what kernels built, and templates over
# lambdas, in each kind of build.
set -u
failures=0
fail() { echo "FAIL: $*" && failures=$((failures + 1)); }

# build FOLDER PASSES [NVCC-OPTION...]
build() {
  mkdir "$1"
  local nvcc=(ptxopt-nvcc -std=c++17 -arch="$ARCH" -Xptxas -pass="$2" "${@:3}")
  "${nvcc[@]}" -c other.cu -o "$1/other.o"
  "${nvcc[@]}" casts.cu "$1/other.o" -o "$1/casts"
  "${nvcc[@]}" back.cu "$1/other.o" -o "$1/back"
  "${nvcc[@]}" device.cu -o "$1/device"
  "${nvcc[@]}" --extended-lambda lambdas.cu -o "$1/lambdas"
}
builds=optimized
build optimized portable-calls,optimize -O2 &
if [[ ! $QUICK ]]; then
  builds+=" plain debug rdc guarded"
  build plain portable-calls &
  build debug portable-calls -G &
  build rdc portable-calls,optimize -rdc=true -Xlinker --gc-sections &
  build guarded portable-calls,guard-calls &
  ptxopt-nvcc -arch="$ARCH" -Xptxas -pass=portable-calls -Xcompiler -fno-rtti back.cu other.cu \
    -o back-without-rtti &
fi
wait

# stops MESSAGE COMMAND...
stops() {
  output=$(timeout 10 "${@:2}" 2>&1)
  [[ $(grep -c '^ptxopt: ' <<<"$output") == 1 && $output == *"$1"* ]] || fail "${*:2}: $output"
}
for build in $builds; do
  for program in casts back device lambdas; do
    timeout 20 $build/$program || fail $build/$program
  done
  stops "from 'Node' to 'Both' fails on a reference to a 'Leaf<short>'" $build/device reference
  stops "typeid is given a null pointer" $build/device null
  stops "name works only on the host" $build/device name
  stops "an object of no known class" $build/device garbage
  stops "Local', whose bases are not known" $build/device local
  stops "list its captures by name" $build/lambdas unsure
done
[[ ! $QUICK ]] || exit $((failures > 0))
timeout 20 ./back-without-rtti || fail -fno-rtti
for program in casts back device; do
  CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_DISABLE=1 timeout 20 optimized/$program || fail JIT $program
done
((failures == 0))
