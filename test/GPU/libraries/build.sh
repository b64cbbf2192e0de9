# usage: build.sh NAME PASSES
# Builds the libraries and the programs into the directory NAME, each on its own.
set -u
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1" || exit
common=(-std=c++17 -Xcompiler -fPIC)
passes=(-Xptxas -pass="$2")
compile() { ptxopt-nvcc "${common[@]}" -arch="$ARCH" "${passes[@]}" "$@"; }
link() { compile "$@" -L. -Xlinker -rpath,"$PWD"; }

# A step that fails spares the scenarios that do not need it.
status=0 jobs=()
start() { "$@" & jobs+=($!); }
finish() {
  for job in "${jobs[@]}"; do wait "$job" || status=1; done
  jobs=()
}

start compile -c "$here/main.cu"
start compile -shared "$here/core.cu" -o libcore.so
start compile -c "$here/plugin.cu" -DNUMBER=1 -o first.o
start compile -c "$here/plugin.cu" -DNUMBER=2 -o second.o
start compile -c "$here/archive.cu" -DARCHIVE -o archive.o
start compile -c "$here/archive.cu" -DLIBRARY -o holder.o
start compile -c "$here/archive.cu" -o twice.o
start nvcc "${common[@]}" -arch="$ARCH" -shared "$here/unusable.cu" -o libstock.so
[[ $EMULATED ]] || start ptxopt-nvcc "${common[@]}" "${passes[@]}" -shared "$here/unusable.cu" \
  -gencode "arch=${ARCH/sm/compute},code=$ARCH" -o libbare.so
finish

ar rc libarchive.a archive.o
start link main.o -lcore -ldl -lpthread -o main
start link -shared first.o -lcore -o libfirst.so
start link -shared second.o -lcore -o libsecond.so
# The archive comes first, so that the program takes a copy of its own.
link -shared holder.o -larchive -o libholder.so && link twice.o -larchive -lholder -o twice || status=1
finish
exit $status
