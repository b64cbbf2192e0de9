struct Force {
  __host__ __device__ virtual int at(int x) const = 0;
};
struct Spring : Force {
  int stiffness;
  __host__ __device__ explicit Spring(int stiffness);
  __host__ __device__ int at(int x) const override;
};
__host__ __device__ int damp(int force);
