# usage: each-limit.sh PROGRAM LIST
# Optimizes and runs the program with each limit up to the number of changes in LIST.
set -eu
for limit in $(seq 0 "$(wc -l <"$2")"); do
  ptxopt --verify-each -pass=optimize -opt-bisect-limit="$limit" "$1" -o "$1.cut" 2>"$1.log"
  ptxopt-run "$1.cut"
done
