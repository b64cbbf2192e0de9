#!/usr/bin/env bash
# Files that stock nvcc built run the new code after ptxopt has rewritten them.
set -uo pipefail

compile() { nvcc -arch="$ARCH" -Xcompiler -fPIC "$@"; }
expose() { ptxopt -pass=expose-fnaddr "$@"; }
passes() { [[ $(timeout 10 "$@") == PASS ]]; }

# What was built fails, and the rewritten copy passes, stripped too.
program() {
  compile main.o "${@:2}" -o "$1" && ! passes "./$1" &&
    expose "$1" -o "$1" && passes "./$1" && strip "$1" && passes "./$1"
}
object() { expose "$2" -o "$1-$2" && compile main.o "$1-$2" -o "$1" && passes "./$1"; }
archive() { ar rcs address.a address.o && object "$1" address.a; }
shared() {
  compile -shared address.o -o libaddress.so && c++ main.o ./libaddress.so -o "$1" &&
    ! passes "./$1" && expose libaddress.so -o libaddress.so && passes "./$1" &&
    strip libaddress.so && passes "./$1"
}
retyped() {
  nvcc -gencode "arch=compute_${ARCH#sm_},code=$ARCH" main.o address.cu -o "$1" &&
    ! expose "$1" -o "$1" && expose --stale=retype "$1" -o "$1" && passes "./$1"
}
added() {
  nvcc -arch=compute_75 main.o address.cu -o "$1" && expose -arch="$ARCH" "$1" -o "$1" &&
    passes "./$1"
}
launch() { compile -rdc=true ../wrapper/device-launch.cu -o "$1" && expose "$1" -o "$1" && passes "./$1"; }
fatbin() {
  compile -ptx address.cu && compile load.cu -o "$1" &&
    expose --emit=fatbin -arch="$ARCH" address.ptx -o address.fatbin && passes "./$1" address.fatbin
}

# Every module is rebuilt, and the numbers stay the same, also from the embedded PTX.
library() {
  local units=(0 1 2 3 4 5 6 7 8 9 10 11) modes=(none speed size) fused=(false true) unit
  for unit in "${units[@]}"; do
    compile -c -DUNIT="$unit" --compress-mode="${modes[unit % 3]}" \
      --fmad="${fused[unit % 2]}" library.cu -o "unit$unit.o" &
  done
  wait
  {
    printf 'extern "C" int run%s();\n' "${units[@]}"
    echo "int main() { return $(printf 'run%s() || ' "${units[@]}") 0; }"
  } >units.cpp
  compile -shared unit*.o -o libunits.so && c++ units.cpp ./libunits.so -o "$1" &&
    timeout 10 "./$1" >before && expose libunits.so -o libunits.so &&
    ptxopt-objdump --extract-cubin=cubins libunits.so &&
    [[ $(grep -l __ptxopt_fnaddr_table cubins/* | wc -l) == "${#units[@]}" ]] &&
    timeout 10 "./$1" | diff before - &&
    CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_DISABLE=1 timeout 20 "./$1" | diff before -
}

echo 'extern "C" int entry(); int main() { return entry(); }' | c++ -x c++ -c - -o main.o
compile -c address.cu -o address.o &
compile -dc address.cu -o relocatable.o &
wait

names=() jobs=()
check() {
  "$1" "${@:2}" >"$2.log" 2>&1 &
  names+=("$2") jobs+=($!)
}
check program pie address.o
check program fixed address.o -Xcompiler -no-pie
command -v ld.gold >/dev/null && check program gold address.o -Xcompiler -fuse-ld=gold
check program debug -G address.cu
check program lz4 --compress-mode=speed -Xfatbin --compress-all address.cu
check program linked relocatable.o
check object from-object address.o
check object from-relocatable relocatable.o
check archive from-archive
check shared from-shared
check retyped no-ptx
check added only-ptx
check launch device-launch
check fatbin loader
check library many-modules

status=0
for index in "${!names[@]}"; do
  if wait "${jobs[index]}"; then
    echo "ok: ${names[index]}"
  else
    echo "failed: ${names[index]}"
    cat "${names[index]}.log"
    status=1
  fi
done
exit $status
