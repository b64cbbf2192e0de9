# Random programs compute the same with `optimize` as with stock nvcc. Each seed has 20 kernels.
set -eu
if ! command -v python3 >/dev/null; then
  echo "the generator needs python3"
  exit 77
fi

first=${FIRST_SEED:-1} last=${LAST_SEED:-55}
if [[ $QUICK ]]; then
  last=${LAST_SEED:-6}
  # Nine tenths of the time would go to ptxas, which here only tells the registers and the frames.
  [[ ! $EMULATED ]] || export PTXOPT_CUDA_PATH=$PWD
fi

# Each comparison is a process of its own, so that a fault in one hides nothing in the others.
compare() { timeout 30 ./compare "$@" || [[ $? == 77 ]]; }
check() {
  bash build.sh "$1" && compare "$1"/{stock,closed,open}."$form" >"$1/log" &&
    { [[ $form == ptx ]] || compare "$1"/{stock-rdc,rdc}.cubin >>"$1/log"; }
}
export -f compare check

# The emulator needs PTX, of which a device link leaves none.
export form=cubin builds="closed open rdc"
[[ ! $EMULATED ]] || form=ptx builds="closed open"

nvcc -std=c++17 compare.cu -lcuda -o compare
status=0
seq "$first" "$last" | xargs -P "$(nproc)" -n 1 bash -c 'check "$0"' || status=1
grep -hv ^SAME ./*/log || true

# Stock nvcc miscompiles a few programs, but most must have been compared.
for build in $builds; do
  count=$(cat ./*/log | grep -c "^SAME: .*/$build.$form" || true)
  echo "$build: $count kernels equal stock nvcc's"
  ((count >= 20 * (last - first + 1) * 85 / 100)) || status=1
done

# Each line has a seed, and the checksums that its kernels gave on a GPU.
while read -r seed checksums; do
  [[ -f $seed/log ]] || continue
  [[ $(grep "/closed.$form" "$seed/log" | cut -d ' ' -f 4 | xargs) == "$checksums" ]] ||
    { echo "FAIL: seed $seed differs from sm_90.txt" && status=1; }
done <sm_90.txt
exit $status
