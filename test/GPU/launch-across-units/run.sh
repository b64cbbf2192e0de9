set -eux
ptxopt-nvcc -arch="$ARCH" -rdc=true -Xptxas -pass=expose-fnaddr main.cu provider.cu -o main
timeout 10 ./main
