# usage: relocs.sh FILE
# Lists relocations, but not those of debug sections, where every cubin has its kernels' addresses.
set -e
listing=$(ptxopt-objdump --relocs "$1")
echo "$listing" | awk '/relocations in/ { skipped = /debug/ } /^ ? ? ?[^ ]/ { skipped = 0 } !skipped'
