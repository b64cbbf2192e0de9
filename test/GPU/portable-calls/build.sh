# usage: build.sh NAME PASSES [NVCC-OPTION...]
# Builds the programs into the directory NAME. The units are linked with no pass named.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"
options=(-std=c++17 -arch="$ARCH" "${@:3}")
passes=$2
compile() { ptxopt-nvcc "${options[@]}" -Xptxas -pass="$passes" "$@"; }

jobs=()
start() { "$@" & jobs+=($!); }
start compile "$here/pointers.cu" --extended-lambda -o pointers
start compile "$here/objects.cu" -o objects
start compile "$here/sides.cu" -O2 -Xcompiler -fno-rtti -o sides
start compile "$here/bystanders.cu" -o bystanders
start compile "$here/launches.cu" -rdc=true -o launches
start compile -c "$here/unit.cu" -DNUMBER=1 -DNAME=unit1 -o unit1.o
start compile -c "$here/unit.cu" -DNUMBER=2 -DNAME=unit2 -o unit2.o
start compile -c "$here/units.cu" "$here/lender.cu"
start compile "$here/stops.cu" -DLIBRARY -shared -Xcompiler -fPIC -Xlinker -Bsymbolic -o libstops.so
c++ -O2 -c "$here/plain.cc"
for job in "${jobs[@]}"; do wait "$job"; done

cp libstops.so liblate.so
ar rc libunits.a unit2.o lender.o plain.o
ptxopt-nvcc "${options[@]}" units.o unit1.o -L. -lunits -o units
compile "$here/stops.cu" -lineinfo -L. -lstops -ldl -Xlinker -rpath,"$PWD" -o stops
