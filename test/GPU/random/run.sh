# Random programs compute the same with `optimize` as with stock nvcc. Each seed has 20 kernels.
set -eu
if ! command -v python3 >/dev/null; then
  echo "the generator needs python3"
  exit 77
fi

first=${FIRST_SEED:-1} last=${LAST_SEED:-55}

# Each comparison is a process of its own, so that a fault in one hides nothing in the others.
compare() { timeout 30 ./compare "$@" || [[ $? == 77 ]]; }
check() {
  bash build.sh "$1" &&
    compare "$1"/{stock,closed,open}.cubin >"$1/log" &&
    compare "$1"/{stock-rdc,rdc}.cubin >>"$1/log"
}
export -f compare check

nvcc -std=c++17 compare.cu -lcuda -o compare
status=0
seq "$first" "$last" | xargs -P "$(nproc)" -n 1 bash -c 'check "$0"' || status=1
grep -hv ^SAME ./*/log || true

# Stock nvcc miscompiles a few programs, but most must have been compared.
for build in closed open rdc; do
  count=$(cat ./*/log | grep -c "^SAME: .*/$build.cubin" || true)
  echo "$build: $count kernels equal stock nvcc's"
  ((count >= 20 * (last - first + 1) * 85 / 100)) || status=1
done
exit $status
