# usage: capped.sh MEGABYTES COMMAND...
# Runs the command with that much memory for data, and $CAPPED_SECONDS or 20 seconds of processor
# time. A sanitized build reserves terabytes and is slow, so it only gets a wider limit on time.
seconds=${CAPPED_SECONDS:-20}
if [ -n "${ASAN_OPTIONS-}" ]; then
  ulimit -t $((seconds * 10))
else
  ulimit -t "$seconds" && ulimit -d $(($1 * 1024)) || exit 125
fi
shift
exec "$@"
