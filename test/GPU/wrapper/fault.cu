// Debuggers must name the line of the bad store.
__global__ void fault(int *nowhere) {
  *nowhere = 1; // This is line 3.
}

int main() {
  fault<<<1, 1>>>(nullptr);
  cudaDeviceSynchronize();
}
