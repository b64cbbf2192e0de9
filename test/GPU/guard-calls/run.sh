# Each bad call ends in one message that names its cause, and correct programs are not disturbed.
set -u
failures=0

# expect PATTERN COMMAND...: the output has exactly one line of ptxopt's or PASS, and it matches.
expect() {
  local pattern=$1 output
  shift
  output=$(timeout 10 "$@" 2>&1)
  local status=$?
  echo "$* ($SECONDS s, status $status): $output"
  ((status <= 1)) &&
  [[ $(grep -cE 'ptxopt: |^PASS' <<<"$output") == 1 ]] && grep -qE "$pattern" <<<"$output" && return
  echo "    FAILED: expected $pattern"
  failures=$((failures + 1))
}

build() { ptxopt-nvcc -arch="$ARCH" -lineinfo faults.cu elsewhere.cc -o "$@"; }
make_program() {
  case $1 in
  whole) build whole -Xptxas -pass=guard-calls ;;
  optimized) build optimized -Xptxas -pass=guard-calls,optimize ;;
  exposed) build exposed -Xptxas -pass=expose-fnaddr,guard-calls ;;
  debug) build debug -G -Xptxas -pass=guard-calls ;;
  rdc) build rdc -rdc=true -Xptxas -pass=guard-calls ;;
  jit) ptxopt-nvcc -arch=compute_75 -lineinfo faults.cu elsewhere.cc -o jit -Xptxas -pass=guard-calls ;;
  rewritten) nvcc -arch="$ARCH" -lineinfo faults.cu elsewhere.cc -o stock && ptxopt -pass=guard-calls stock -o rewritten ;;
  esac
}
programs=(optimized rdc) cases=(cross-unit-virtual recursion-stack)
if [[ ! $QUICK ]]; then
  programs+=(whole exposed debug jit rewritten)
  cases+=(host-callback hd-fnptr-arg member-fnptr virtual-host-copy cross-dso-callback)
fi
for program in "${programs[@]}"; do make_program "$program" & done
for case in "${cases[@]}"; do
  NVCC=ptxopt-nvcc sh ../cases/build.sh "$case" -lineinfo -Xptxas -pass=guard-calls &
done
wait

check_program() {
  for correct in fine base halves shallow deep; do expect PASS "./$1" $correct; done
  expect "thread \(.*faults.cu:[0-9]+ in 'use\(State\*\)' has the target 0x0, which is null" "./$1" null
  expect 'the target 0x123456789abcdef1, which is unknown' "./$1" garbage
  expect "the function 'wide\(double\*, double\)', of another signature" "./$1" signature
  expect 'a function of another module' "./$1" small
  [[ $1 == rewritten ]] || expect 'an address in the host program' "./$1" host
  expect 'object pointer 0x0, which is null' "./$1" null-object
  expect 'vtable or table pointer 0x0, which is null' "./$1" null-vtable
  # With -G the target passes through the stack.
  [[ $1 == debug ]] || expect 'vtable or table pointer 0x0, which is null' "./$1" halves-null
  [[ $1 =~ ^(whole|optimized|debug|jit)$ ]] &&
    expect 'pointer 0x.*an address in the host program' "./$1" host-object
  [[ $1 == rewritten ]] || expect "the host's vtable of class 'Square'" "./$1" by-value
  [[ $1 == rewritten ]] || expect "virtual base at .* the host's vtable of class 'Tile'" "./$1" base-host
  expect 'virtual base at .* pointer 0x0, which is null' "./$1" base-null
  expect "in 'descend\(int\)' would overflow the stack of 1024 bytes.*cudaLimitStackSize" "./$1" overflow
}
for program in "${programs[@]}"; do check_program "$program"; done

declare -A causes=(
  [host-callback]="the host's address of function 'reflect"
  [hd-fnptr-arg]="the host's address of function 'triple"
  [member-fnptr]="the host's address of function 'Heat::warm"
  [virtual-host-copy]="the host's vtable of class '(Elastic|Plastic)'"
  [cross-unit-virtual]='a function of another module'
  [cross-dso-callback]='a function of another module'
  [recursion-stack]='would overflow the stack'
)
for case in "${cases[@]}"; do expect "${causes[$case]}" "../cases/$case/prog"; done

((failures == 0))
