# usage: build.sh SEED [GENERATOR-OPTION...]
#
# Generates a program into the directory SEED, and builds it for $ARCH with and without `optimize`,
# both whole and as two -rdc units. For the emulator it leaves only the whole program, as PTX.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
python3 -B "$here/generate.py" "$@" >program.cu

flags=(-arch="$ARCH" -fmad=false -w -Xnvlink -suppress-stack-size-warning)
optimize=(-Xptxas -pass=optimize,-verify-each)
nvcc "${flags[@]}" -std=c++17 -I"$here" -ptx program.cu
if [[ ${EMULATED-} ]]; then
  cp program.ptx stock.ptx
  ptxopt -pass=optimize --verify-each -Xptxas=--fmad=false --closed-world program.ptx -o closed.ptx
  ptxopt -pass=optimize --verify-each -Xptxas=--fmad=false program.ptx -o open.ptx
  exit
fi
nvcc "${flags[@]}" -cubin program.ptx -o stock.cubin
ptxopt-nvcc "${flags[@]}" "${optimize[@]}" -cubin program.ptx -o closed.cubin
ptxopt -pass=optimize --verify-each --emit=cubin -Xptxas=--fmad=false program.ptx -o open.cubin

for unit in 0 1; do
  nvcc "${flags[@]}" -std=c++17 -I"$here" -rdc=true -DUNIT=$unit -ptx program.cu -o unit$unit.ptx
done
nvcc "${flags[@]}" -rdc=true -dlink -cubin unit?.ptx -o stock-rdc.cubin
ptxopt-nvcc "${flags[@]}" "${optimize[@]}" -rdc=true -dlink -cubin unit?.ptx -o rdc.cubin
