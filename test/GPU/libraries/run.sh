# Kernels call the functions and objects of other shared libraries and of plugins, and a call that
# cannot work stops with the library's name and the cure. $SCENARIOS chooses some of main's.
set -u
failures=0
fail() { echo "FAIL: $*" && failures=$((failures + 1)); }

export PTXOPT_CACHE_DIR=$PWD/build-cache
builds=(plain) jobs=()
bash build.sh plain portable-calls & jobs+=($!)
if [[ ! $QUICK ]]; then
  builds+=(optimized)
  bash build.sh optimized portable-calls,optimize & jobs+=($!)
fi
for job in "${jobs[@]}"; do wait "$job" || fail building; done

# passes PROGRAM [ARGUMENT...]
passes() {
  output=$(timeout 60 "$@" 2>&1) && [[ $output == *PASS ]] && return
  echo "FAIL: ${PWD##*/}: $* (status $?, cache ${PTXOPT_CACHE_DIR##*/}): $(tail -n 8 <<<"$output")"
  return 1
}
export -f passes

# stops PLUGIN CURE
stops() {
  for kind in object function; do
    output=$(timeout 60 ./main $kind "$1" 2>errors) &&
      [[ $output == *ptxopt:* && $output == *"lib$1.so"* && $output == *"$2"* ]] ||
      fail "${PWD##*/}: the $kind of lib$1.so must stop and say $2: $output $(<errors)"
  done
}

for build in "${builds[@]}"; do
  cd "$build" || exit
  # The scenarios share a cache, and so also fill it at the same time.
  PTXOPT_CACHE_DIR=$PWD/cache
  scenarios=${SCENARIOS:-$(timeout 60 ./main)} || fail "$build: listing the scenarios"
  xargs -r -P "$(nproc)" -n 1 bash -c 'passes ./main "$0"' <<<"$scenarios" || ((++failures))
  if [[ ! ${SCENARIOS-} ]]; then
    passes ./twice || ((++failures))

    stops stock portable-calls
    [[ $EMULATED ]] || stops bare PTX
    PTXOPT_CACHE_DIR=$PWD/cold-cache PTXOPT_LOADER=/nonexistent stops first libptxopt-loader.so

    mkdir unused-cache
    PTXOPT_CACHE_DIR=$PWD/unused-cache passes ./main direct-kernel || ((++failures))
    [[ ! $(ls -A unused-cache) ]] || fail "$build: a kernel with no indirect call used the cache"
  fi
  cd ..
done
((failures == 0))
