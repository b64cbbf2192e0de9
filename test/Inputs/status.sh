# usage: status.sh EXPECTED COMMAND...
expected=$1
shift
"$@"
actual=$?
[ "$actual" = "$expected" ] || {
  echo "status.sh: exit status $actual, not $expected" >&2
  exit 1
}
