# usage: joint-ptx.sh PROGRAM
# Prints the PTX of the module into which portable-calls joined the program's units.
set -eu
rm -rf "$1.ptx"
ptxopt-objdump --extract-ptx="$1.ptx" "$1" >/dev/null
cat "$(grep -l __ptxopt_host "$1.ptx"/*)"
