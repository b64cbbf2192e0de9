set -eux
ptxopt-nvcc -std=c++17 -arch="$ARCH" -Xptxas -pass=expose-fnaddr main.cu -o main
timeout 60 ./main
