set -eux
nvcc -std=c++17 -arch="$ARCH" main.cu -o main
timeout 60 ./main
