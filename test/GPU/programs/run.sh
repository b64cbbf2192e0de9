# Random programs of several units compute what the same source does on the host, under each
# combination of passes.
if ! command -v python3 >/dev/null; then
  echo "the generator needs python3"
  exit 77
fi
exec python3 -B run.py --first "${FIRST_SEED:-0}" --count "${PROGRAMS:-256}"
