# A kernel that uses host memory is named, and with managed-heap it works. So is a host that uses a
# vtable of the device.
set -u
nvcc=(ptxopt-nvcc -arch="$ARCH" -std=c++17 -lineinfo)
failed=0

# says PROGRAM CASE PATTERN. The emulator's own messages do not count.
says() {
  timeout 60 "./$1" "$2" >"$1.$2.log" 2>&1
  grep -E '^ptxopt: (the|a) |^PASS$|^cudaError' "$1.$2.log" | tr '\n' ' ' | grep -Eq "^$3" && return
  echo "FAIL: $1 $2: $(tail -n 4 "$1.$2.log")"
  failed=1
}

g++ -shared -fPIC -static-libstdc++ -Wl,--exclude-libs,ALL library.cc -o libown.so
"${nvcc[@]}" -pass=portable-calls,optimize stops.cu plain.cu -o calls &
"${nvcc[@]}" -pass=portable-calls stops.cu plain.cu -o plain &
"${nvcc[@]}" -pass=portable-calls,guard-calls stops.cu plain.cu -o guarded &
"${nvcc[@]}" -pass=portable-calls:managed-heap,optimize heap.cu plain.cu -L. -lown \
  -Xlinker -rpath="$PWD" -o heap
"${nvcc[@]}" -w -pass=portable-calls,optimize host-calls.cu -o host-calls &
wait

says heap all 'PASS $'
says calls allowed 'PASS $'
says plain allowed 'PASS $'
says guarded allowed 'PASS $'
says guarded freed 'cudaErrorIllegalAddress $'
says host-calls local "ptxopt: the host makes a virtual call on a 'buildLocal.*Local' that a kernel built"
says host-calls uneven "ptxopt: the host makes a virtual call on a 'Uneven'"
timeout 60 ./host-calls other >other.log 2>&1
[[ $? == 139 && ! -s other.log ]] || { echo "FAIL: another crash: $(<other.log)" && failed=1; }
# Such a GPU reads all host memory.
timeout 60 ./calls new >/dev/null 2>&1 && exit $failed

call="at .*stops.cu:[0-9]+ in 'call\(Law const\*, int\*\)' uses 0x[0-9a-f]+, which is host memory"
for case in new reset unchecked; do
  says calls $case "ptxopt: the call $call \(the heap\).*managed-heap"
done
says calls stack "ptxopt: the call $call \(the stack\).*copy it to the device cudaError"
for program in plain calls; do
  says $program first "ptxopt: the call at .* in 'callEach.*\(the heap\).*managed-heap"
done
says plain below "ptxopt: the call at .* in 'callInside.*\(the heap\).*managed-heap"
says guarded new "ptxopt: the load $call \(the heap\)"
says guarded list "ptxopt: the load at .* in 'callEach.*\(the heap\)"
says guarded large "ptxopt: the load at .*plain.cu:3 in 'copy.*\(the heap\)"
says guarded static "ptxopt: the store at .*plain.cu:3 in 'copy.*\(static data\)"
exit $failed
