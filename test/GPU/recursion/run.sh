# Random recursive hierarchies compute what they do on the host, once their calls have become loops.
set -eu
if ! command -v python3 >/dev/null; then
  echo "the generator needs python3"
  exit 77
fi

export hierarchies=6
last=${LAST_SEED:-31}
[[ ! ${QUICK-} ]] || hierarchies=2 last=${LAST_SEED:-2}

for program in results large own-class inherited lent many-arguments unrolled in-shared on-stack \
  choices crowded helpers trees members remainders nested virtual-bases scratch interpreter locked; do
  passes=optimize
  [[ $program != unrolled && $program != in-shared ]] || passes=reroll-calls:max-copies=0,optimize
  ptxopt-nvcc -arch="$ARCH" -std=c++17 -pass=$passes -Xptxas -verify-each $program.cu -o $program
  timeout 60 ./$program
done

check() {
  local pipelines=(optimize portable-calls,optimize portable-calls optimize)
  # These hierarchies are too small for their calls to be merged otherwise.
  local passes=${pipelines[$1 % 4]}
  (($1 % 5 > 2)) || passes=reroll-calls:max-copies=0,$passes
  local flags=(-arch="$ARCH" -std=c++17 -w -Xptxas -pass="$passes" -Xptxas -verify-each)
  # The emulator needs PTX, of which a device link leaves none.
  (($1 % 8 != 3)) || [[ ${EMULATED-} ]] || flags+=(-rdc=true -Xnvlink -suppress-stack-size-warning)
  # With few registers ptxas spills, beside the frames of the loop.
  (($1 % 3)) || flags+=(-maxrregcount=24)
  python3 -B generate.py "$1" --count "$hierarchies" >"$1.cu" &&
    ptxopt-nvcc "${flags[@]}" "$1.cu" -o "$1" && timeout 60 "./$1" >"$1.log" ||
    ! echo "seed $1: $(cat "$1.log")"
}
export -f check
seq "${FIRST_SEED:-0}" "$last" | xargs -P "$(nproc)" -n 1 bash -c 'check "$0"'
