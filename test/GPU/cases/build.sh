#!/bin/sh
# usage: build.sh CASE [NVCC-FLAG...]
#
# Builds CASE/prog with $NVCC. Each case fails under stock nvcc, and prints PASS when it works.
# Where a case knows -DCONTROL, that builds the usual workaround.
set -e
cd "$(dirname "$0")/$1"
shift
flags=$(cat flags 2>/dev/null || true)
compile() { "${NVCC:-nvcc}" -arch="${ARCH:-sm_90}" $flags "$@"; }

if [ -f solver.cu ]; then
  for library in model solver; do
    compile "$@" -shared -Xcompiler -fPIC $library.cu -o lib$library.so
  done
  compile "$@" main.cu -L. -lmodel -lsolver -Xlinker -rpath,'$ORIGIN' -o prog
elif [ "${PWD##*/}" = plugin-material ]; then
  compile "$@" -shared -Xcompiler -fPIC plugin.cu -o librubber.so
  compile "$@" main.cu -ldl -o prog
else
  for source in *.cu; do compile "$@" -c "$source" -o "${source%.cu}.o"; done
  compile "$@" ./*.o -o prog
fi
