# usage: joint-ptx.sh PROGRAM
# Prints the PTX of the modules that portable-calls built at the link.
set -eu
rm -rf "$1.ptx"
ptxopt-objdump --extract-ptx="$1.ptx" "$1" >/dev/null
grep -l __ptxopt_host "$1.ptx"/* | sort -V | xargs -d "\n" cat
