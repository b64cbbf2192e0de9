// Inference with a small perceptron, one sample per thread. The model is a list of layer objects,
// activations are function pointers, and the features live in two local arrays.
// -DBY_HAND: layers have a tag, and activations are template arguments chosen by a switch.
#include "bench.h"

namespace nn {

constexpr int max_width = 24, max_layers = 8, n_inputs = 12, n_classes = 6;

__device__ float identity(float x) { return x; }
__device__ float relu(float x) { return fmaxf(x, 0.f); }
__device__ float silu(float x) { return x / (1.f + expf(-x)); }
__device__ float gelu(float x) { return 0.5f * x * (1.f + erff(x * 0.70710678f)); }

enum class layer_kind { dense, gated, norm, log_softmax };

#ifdef BY_HAND
enum class activation { identity, relu, silu, gelu };
#define ACTIVATION(name) activation::name
template <float (*f)(float)> struct functor {
  __device__ float operator()(float x) const { return f(x); }
};
template <class body_t> __device__ void with_activation(activation act, body_t body) {
  switch (act) {
  case activation::identity:
    return body(functor<identity>{});
  case activation::relu:
    return body(functor<relu>{});
  case activation::silu:
    return body(functor<silu>{});
  case activation::gelu:
    return body(functor<gelu>{});
  }
}
#else
using activation = float (*)(float);
#define ACTIVATION(name) &name
template <class body_t> __device__ void with_activation(activation act, body_t body) { body(act); }
#endif

struct layer {
  layer_kind kind;
  int n_in, n_out;
  __device__ layer(layer_kind k, int in, int out) : kind(k), n_in(in), n_out(out) {}
#ifdef BY_HAND
  __device__ void forward(const float *x, float *y) const;
#else
  __device__ virtual void forward(const float *x, float *y) const = 0;
#endif
};

// A row holds n weights and then a bias.
__device__ float affine(const float *row, const float *x, int n) {
  float sum = row[n];
  for (int i = 0; i < n; i++)
    sum += row[i] * x[i];
  return sum;
}

struct dense : layer {
  const float *w;
  activation act;
  __device__ dense(int in, int out, const float *weights, activation a)
      : layer(layer_kind::dense, in, out), w(weights), act(a) {}
  __device__ void forward(const float *x, float *y) const {
    with_activation(act, [&](auto f) {
      for (int o = 0; o < n_out; o++)
        y[o] = f(affine(w + o * (n_in + 1), x, n_in));
    });
  }
};

// A gated linear unit with a skip connection.
struct gated : layer {
  const float *w_gate, *w_value;
  activation act;
  __device__ gated(int n, const float *gate, const float *value, activation a)
      : layer(layer_kind::gated, n, n), w_gate(gate), w_value(value), act(a) {}
  __device__ void forward(const float *x, float *y) const {
    with_activation(act, [&](auto f) {
      for (int o = 0; o < n_out; o++) {
        const int row = o * (n_in + 1);
        y[o] = x[o] + f(affine(w_gate + row, x, n_in)) * affine(w_value + row, x, n_in);
      }
    });
  }
};

struct layer_norm : layer {
  const float *gain;
  __device__ layer_norm(int n, const float *g) : layer(layer_kind::norm, n, n), gain(g) {}
  __device__ void forward(const float *x, float *y) const {
    float mean = 0.f, var = 0.f;
    for (int i = 0; i < n_in; i++)
      mean += x[i];
    mean /= n_in;
    for (int i = 0; i < n_in; i++)
      var += (x[i] - mean) * (x[i] - mean);
    const float scale = rsqrtf(var / n_in + 1e-5f);
    for (int i = 0; i < n_in; i++)
      y[i] = (x[i] - mean) * scale * (1.f + gain[i]);
  }
};

struct log_softmax : layer {
  __device__ explicit log_softmax(int n) : layer(layer_kind::log_softmax, n, n) {}
  __device__ void forward(const float *x, float *y) const {
    float top = x[0], sum = 0.f;
    for (int i = 1; i < n_in; i++)
      top = fmaxf(top, x[i]);
    for (int i = 0; i < n_in; i++)
      sum += expf(x[i] - top);
    const float shift = top + logf(sum);
    for (int i = 0; i < n_in; i++)
      y[i] = x[i] - shift;
  }
};

#ifdef BY_HAND
__device__ void layer::forward(const float *x, float *y) const {
  switch (kind) {
  case layer_kind::dense:
    return static_cast<const dense *>(this)->forward(x, y);
  case layer_kind::gated:
    return static_cast<const gated *>(this)->forward(x, y);
  case layer_kind::norm:
    return static_cast<const layer_norm *>(this)->forward(x, y);
  case layer_kind::log_softmax:
    return static_cast<const log_softmax *>(this)->forward(x, y);
  }
}
#endif

struct model {
  layer *layers[max_layers];
  int n_layers;
  __device__ void add(layer *l) { layers[n_layers++] = l; }
};

__global__ void fill_uniform(float *data, uint32_t seed, float scale) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  data[i] = scale * ((mix(i + seed) >> 8) / 8388608.f - 1.f);
}

// Every weight matrix takes one page of the parameter buffer.
constexpr int page = 1024, n_pages = 7;
static_assert(max_width * (max_width + 1) <= page);

__global__ void build_model(model *m, const float *params) {
  m->n_layers = 0;
  m->add(new dense(n_inputs, 24, params, ACTIVATION(gelu)));
  m->add(new layer_norm(24, params + page));
  m->add(new dense(24, 16, params + 2 * page, ACTIVATION(relu)));
  m->add(new gated(16, params + 3 * page, params + 4 * page, ACTIVATION(silu)));
  m->add(new layer_norm(16, params + 5 * page));
  m->add(new dense(16, n_classes, params + 6 * page, ACTIVATION(identity)));
  m->add(new log_softmax(n_classes));
}

__global__ void cross_entropy(const model *m, const float *features, int n_samples, float *loss) {
  const int sample = blockIdx.x * blockDim.x + threadIdx.x;
  if (sample >= n_samples)
    return;
  float ping[max_width], pong[max_width];
  float *x = ping, *y = pong;
  for (int i = 0; i < n_inputs; i++)
    x[i] = features[i * n_samples + sample];
  for (int l = 0; l < m->n_layers; l++) {
    m->layers[l]->forward(x, y);
    float *tmp = x;
    x = y;
    y = tmp;
  }
  loss[sample] = -x[mix(sample) % n_classes];
}

} // namespace nn

int main() {
  const int n_samples = 1 << 20;
  float *params = deviceArray<float>(nn::n_pages * nn::page);
  float *features = deviceArray<float>(nn::n_inputs * n_samples);
  float *loss = deviceArray<float>(n_samples);
  nn::model *m = deviceArray<nn::model>(1);
  nn::fill_uniform<<<nn::n_pages, nn::page>>>(params, 1u << 30, 0.4f);
  nn::fill_uniform<<<nn::n_inputs * n_samples / 256, 256>>>(features, 1, 1.5f);
  nn::build_model<<<1, 1>>>(m, params);
  report("network", loss, n_samples,
         [&] { nn::cross_entropy<<<n_samples / 128, 128>>>(m, features, n_samples, loss); });
}
