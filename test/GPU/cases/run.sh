# The cases that a pass repairs print PASS with it, and every case fails under stock nvcc.
set -u
repaired="kernel-address constant-ops-table cross-dso-callback cross-unit-virtual
  device-built-host-call dynamic-cast folded-vtables function-reference hd-fnptr-arg host-callback
  host-only-slot kernel-picked-on-device lambda-one-side lambda-template-head libm-pointer
  member-fnptr out-of-line-members plugin-material virtual-host-copy"

# check CASE COMPILER: a case that does not build has failed.
check() {
  local folder=$2/cases passes=portable-calls,optimize flags=()
  [[ $1 != kernel-address ]] || passes=expose-fnaddr
  [[ $2 == nvcc ]] || flags=(-Xptxas -pass=$passes)
  { NVCC=$2 sh "$folder/build.sh" "$1" "${flags[@]}" && timeout 10 "$folder/$1/prog"; } >"$folder/$1/log" 2>&1
  if [[ $(tail -n 1 "$folder/$1/log") == PASS ]]; then [[ $2 != nvcc ]]; else [[ $2 == nvcc ]]; fi && return
  echo "FAIL: $1 with $2: $(tail -n 4 "$folder/$1/log")"
  return 1
}
export -f check

cases=(*/)
for compiler in nvcc ptxopt-nvcc; do
  mkdir -p $compiler/cases && cp -R build.sh "${cases[@]}" $compiler/cases && cp ../check.h $compiler
done
if [[ $QUICK ]]; then
  cases=(cross-unit-virtual recursion-stack)
  repaired="kernel-address cross-unit-virtual host-callback lambda-template-head"
fi
{
  printf '%s ptxopt-nvcc\n' $repaired
  printf '%s nvcc\n' "${cases[@]%/}"
} | xargs -P "$(nproc)" -n 2 bash -c 'check "$0" "$1"'
