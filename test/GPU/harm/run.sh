# Programs that are right under nvcc are right under every pass. Each folder is one program, and a
# line `// nvcc: FLAGS` gives the flags of its file.
set -u
pipelines=${PIPELINES:-"none optimize portable-calls portable-calls,optimize expose-fnaddr guard-calls
  optimize,guard-calls portable-calls,optimize,guard-calls,expose-fnaddr"}
[[ $QUICK ]] && pipelines=${PIPELINES:-portable-calls,optimize}

check() {
  local program=$1 passes=$2 source
  local nvcc=(ptxopt-nvcc -arch="$ARCH") folder=$1/$2
  [[ $passes == none ]] || nvcc+=(-Xptxas -pass="$passes")
  mkdir -p "$folder"
  {
    for source in "$program"/*.cu; do
      "${nvcc[@]}" $(sed -n 's|^// nvcc: ||p' "$source") -c "$source" \
        -o "$folder/$(basename "$source").o"
    done
    "${nvcc[@]}" "$folder"/*.o -o "$folder/prog" && timeout 20 "$folder/prog"
  } >"$folder/log" 2>&1
  [[ $(tail -n 1 "$folder/log") == PASS ]] && return
  echo "FAIL: $program with $passes: $(tail -n 4 "$folder/log")"
  return 1
}
export -f check

for program in ${PROGRAMS:-*/}; do
  for passes in $pipelines; do echo "${program%/} $passes"; done
done | xargs -P "$(nproc)" -n 2 bash -c 'check "$0" "$1"'
