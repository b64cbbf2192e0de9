# usage: same-device-code.sh FILE FILE
# Succeeds if the two hold the same cubins, and at least one.
set -e
for file in "$1" "$2"; do
  rm -rf "$file.cubins"
  ptxopt-objdump "--extract-cubin=$file.cubins" "$file" >/dev/null
  cat "$file.cubins"/*.cubin >"$file.all"
done
cmp "$1.all" "$2.all"
