# usage: capped.sh MEGABYTES COMMAND...
# Runs the command with that much memory for data, and 20 seconds of processor time. A sanitized
# build reserves terabytes and is slow, so it only gets a wider limit on time.
if [ -n "${ASAN_OPTIONS-}" ]; then
  ulimit -t 200
else
  ulimit -t 20 && ulimit -d $(($1 * 1024)) || exit 125
fi
shift
exec "$@"
