# PTX from NVRTC goes through the C API, and runs under CuPy.
set -eux
python3 -c 'import cupy' || {
  echo "no CuPy"
  exit 77
}
prefix=$(dirname "$(command -v ptxopt)")/..
LD_LIBRARY_PATH=$prefix/lib:${LD_LIBRARY_PATH-} timeout 60 python3 "$prefix/share/doc/ptxopt/jit/example.py"
