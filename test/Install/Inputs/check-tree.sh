# usage: check-tree.sh PREFIX
# Checks an installation, from another directory and with nothing but CUDA and the system on PATH.
set -eux
prefix=$1
inputs=$(cd "$(dirname "$0")" && pwd)
cuda=$(dirname "$(command -v nvcc)")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R "$prefix" "$work/moved here"
prefix="$work/moved here"
cd "$work"
run() { env -i PATH="$prefix/bin:$cuda:/usr/bin:/bin" "$@"; }

for file in "$prefix"/bin/* "$prefix"/lib/libptxopt.so "$prefix"/lib/ptxopt/*/*-emulator.so; do
  readelf -d "$file" >dynamic
  grep -q 'libc\.so' dynamic
  if grep -E 'RPATH|RUNPATH|NEEDED' dynamic | grep -Ev '\[(lib(c|m|dl|rt|pthread)\.so|ld-linux)'; then
    exit 1
  fi
done
[ -z "$(find "$prefix" -lname '/*' -o -xtype l)" ]
if grep -rIlF "${inputs%/test/*}" "$prefix"; then exit 1; fi

for tool in "$prefix"/bin/*; do
  name=${tool##*/}
  run "$name" --version | tail -n 1 | grep -E "^$name [0-9]+\.[0-9]+\.[0-9]+$"
  run "$name" --help | grep -E "^  $name "
  grep -F ".SH OPTIONS" "$prefix/share/man/man1/$name.1"
done
grep -rq "LLVM Exceptions" "$prefix/share/doc/ptxopt-notices/llvmdev"
[ "$(find "$prefix/share/doc/ptxopt-notices" -type f | wc -l)" -ge 6 ]
[ -f "$prefix/share/bash-completion/completions/ptxopt" ]

run nvcc -arch=sm_90 -ptx "$inputs/addresses.cu" -o in.ptx
run ptxopt -pass=expose-fnaddr --emit=cubin in.ptx -o out.cubin
run sh "$inputs/../../Inputs/relocs.sh" out.cubin | grep R_CUDA_64
run ptxopt-nvcc -arch=sm_90 -Xptxas -pass=expose-fnaddr,optimize "$inputs/app.cu" -o app
grep -q __ptxopt_fnaddr_table app
./app

demo=$prefix/share/doc/ptxopt/demo/app.cu
run ptxopt-nvcc -arch=sm_90 -cudart shared -Xptxas -pass=portable-calls "$demo" -o demo
run ptxopt-run ./demo | grep -x 42
