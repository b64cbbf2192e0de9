# The emulator is held to sm_90.txt, so a GPU must agree with it too.
set -eu
[[ $ARCH == sm_90 ]] || {
  echo "the results are those of sm_90"
  exit 77
}
nvcc -arch="$ARCH" main.cu -lcuda -o main
timeout 60 ./main | diff sm_90.txt -
