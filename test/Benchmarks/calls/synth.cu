// A synthesiser with one voice per thread. Each voice builds its patch on the stack, an oscillator
// wrapped in stateful effects, and pulls samples through it.
// -DBY_HAND: each effect is a template on the type of its input.
#include "bench.h"

#ifdef BY_HAND
struct Source {};
#define EFFECT template <class Input> struct
#else
struct Source {
  __device__ virtual ~Source() {}
  __device__ virtual float next() = 0;
  __device__ virtual void noteOn() {}
};
using Input = Source;
#define EFFECT struct
#endif

struct Saw : Source {
  __device__ Saw(uint32_t step) : increment(step) {}
  __device__ void noteOn() { phase = 0; }
  __device__ float next() {
    phase += increment;
    return (phase >> 8) / 8388608.0f - 1.0f;
  }
  uint32_t phase = 0, increment;
};

struct Noise : Source {
  __device__ Noise(uint32_t s) : seed(s) {}
  __device__ void noteOn() {}
  __device__ float next() {
    seed = seed * 1664525u + 1013904223u;
    return (seed >> 8) / 8388608.0f - 1.0f;
  }
  uint32_t seed;
};

// Two-pole low-pass, transposed direct form II.
EFFECT LowPass : Source {
  __device__ LowPass(Input * source, float omega, float q) : in(source) {
    float alpha = sinf(omega) / (2 * q), c = cosf(omega), norm = 1 / (1 + alpha);
    b0 = 0.5f * (1 - c) * norm;
    a1 = -2 * c * norm;
    a2 = (1 - alpha) * norm;
  }
  __device__ void noteOn() {
    z1 = z2 = 0;
    in->noteOn();
  }
  __device__ float next() {
    float x = b0 * in->next(), y = x + z1;
    z1 = 2 * x - a1 * y + z2;
    z2 = x - a2 * y;
    return y;
  }
  Input *in;
  float b0, a1, a2, z1 = 0, z2 = 0;
};

EFFECT Overdrive : Source {
  __device__ Overdrive(Input * source, float amount) : in(source), drive(amount) {}
  __device__ void noteOn() { in->noteOn(); }
  __device__ float next() {
    float x = drive * in->next();
    return x / (1 + fabsf(x));
  }
  Input *in;
  float drive;
};

EFFECT Decay : Source {
  __device__ Decay(Input * source, float perSample) : in(source), rate(perSample) {}
  __device__ void noteOn() {
    level = 1;
    in->noteOn();
  }
  __device__ float next() { return in->next() * (level *= rate); }
  Input *in;
  float rate, level = 0;
};

EFFECT Comb : Source {
  static constexpr int size = 16;
  __device__ Comb(Input * source, float gain) : in(source), feedback(gain) {}
  __device__ void noteOn() { in->noteOn(); }
  __device__ float next() {
    float y = in->next() + feedback * line[cursor];
    line[cursor] = y;
    cursor = (cursor + 1) % size;
    return y;
  }
  Input *in;
  float feedback, line[size] = {};
  int cursor = 0;
};

EFFECT Compressor : Source {
  __device__ Compressor(Input * source, float knee) : in(source), threshold(knee) {}
  __device__ void noteOn() { in->noteOn(); }
  __device__ float next() {
    float x = in->next(), peak = fabsf(x);
    envelope += (peak > envelope ? 0.2f : 0.01f) * (peak - envelope);
    return envelope > threshold ? x * threshold / envelope : x;
  }
  Input *in;
  float threshold, envelope = 0;
};

// Plays some notes and returns their RMS level.
template <class Patch> __device__ float play(Patch &patch, int notes, int samplesPerNote) {
  float power = 0;
  for (int note = 0; note < notes; ++note) {
    patch.noteOn();
    for (int i = 0; i < samplesPerNote; ++i) {
      float sample = patch.next();
      power += sample * sample;
    }
  }
  return sqrtf(power / (notes * samplesPerNote));
}

__global__ void renderVoices(float *levels, int notes, int samplesPerNote) {
  int voice = blockIdx.x * blockDim.x + threadIdx.x;
  uint32_t hash = mix(voice + 1), pitch = 20000000u + hash % 80000000u;
  float brightness = 0.25f + (hash >> 24) / 256.0f;

  if (blockIdx.x % 3 == 0) // bass
  {
    Saw osc(pitch);
    LowPass filter(&osc, brightness, 2.0f);
    Overdrive fuzz(&filter, 3.0f);
    Decay amp(&fuzz, 0.995f);
    levels[voice] = play(amp, notes, samplesPerNote);
  } else if (blockIdx.x % 3 == 1) // plucked string
  {
    Noise osc(hash);
    Decay burst(&osc, 0.97f);
    Comb string(&burst, 0.85f);
    LowPass body(&string, brightness, 0.7f);
    Compressor limiter(&body, 0.3f);
    levels[voice] = play(limiter, notes, samplesPerNote);
  } else // lead
  {
    Saw osc(pitch * 2);
    Overdrive fuzz(&osc, 1.5f);
    LowPass filter(&fuzz, brightness, 1.2f);
    Comb chorus(&filter, -0.4f);
    Decay amp(&chorus, 0.998f);
    Compressor limiter(&amp, 0.5f);
    levels[voice] = play(limiter, notes, samplesPerNote);
  }
}

int main() {
  const int voices = 3 * 65536;
  CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  float *levels = deviceArray<float>(voices);
  report("synth", levels, voices, [&] { renderVoices<<<voices / 128, 128>>>(levels, 3, 256); });
}
