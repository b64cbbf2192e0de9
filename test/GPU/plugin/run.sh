# The example plugin counts each kernel's indirect calls.
set -eux
prefix=$(dirname "$(command -v ptxopt)")/..
source=$prefix/share/doc/ptxopt/plugin
cmake -S "$source" -B . -DCMAKE_PREFIX_PATH="$prefix"
cmake --build .

for passes in count-calls count-calls,optimize; do
  ptxopt-nvcc -arch="$ARCH" -Xptxas -load-pass-plugin=libcount-calls.so,-pass=$passes \
    "$source/example.cu" -lcuda -o example
  timeout 10 ./example >counts
  printf 'once: 64 indirect calls\nloop: 640 indirect calls\n' | diff - counts
done
