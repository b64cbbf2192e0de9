__global__ void clear(int *x) { *x = 0; }
void launchSeparable(int *x) { clear<<<1, 1>>>(x); }
