/*
 * A C-style counting hash table over opaque keys, with hash and equality callbacks that take a
 * context pointer. Three tables index one set of records by different keys; the timed kernel looks
 * every query up in all three. -DBY_HAND: the table functions are templates over the callbacks.
 */
#include "bench.h"

#define NAME_LEN 12
#define EMPTY (-1)

struct record {
  uint32_t account;
  int x, y;
  char name[NAME_LEN];
};

typedef uint32_t (*hash_fn)(const void *key, void *ctx);
typedef bool (*equal_fn)(const void *a, const void *b, void *ctx);

struct table {
  int *slots; /* index of a row that has the slot's key */
  unsigned *counts;
  uint32_t mask;
  const char *rows;
  size_t stride;
  void *ctx;
#ifndef BY_HAND
  hash_fn hash;
  equal_fn equal;
#endif
};

#ifdef BY_HAND
#define GENERIC template <hash_fn hash, equal_fn equal>
#define WITH(key) <key##_hash, key##_equal>
#define CALLBACK(t, fn) fn
#else
#define GENERIC
#define WITH(key)
#define CALLBACK(t, fn) (t)->fn
#endif

/* The table must have more slots than there are distinct keys. */
GENERIC static __device__ void table_add(const struct table *t, int row) {
  const void *key = t->rows + row * t->stride;
  uint32_t i = CALLBACK(t, hash)(key, t->ctx) & t->mask;

  for (;; i = (i + 1) & t->mask) {
    int held = atomicCAS(&t->slots[i], EMPTY, row);

    if (held == EMPTY || CALLBACK(t, equal)(key, t->rows + held * t->stride, t->ctx))
      break;
  }
  atomicAdd(&t->counts[i], 1);
}

GENERIC static __device__ unsigned table_count(const struct table *t, const void *key) {
  uint32_t i = CALLBACK(t, hash)(key, t->ctx) & t->mask;

  for (; t->slots[i] != EMPTY; i = (i + 1) & t->mask)
    if (CALLBACK(t, equal)(key, t->rows + t->slots[i] * t->stride, t->ctx))
      return t->counts[i];
  return 0;
}

#define REC(p) ((const struct record *)(p))

/* By account number; the context is a seed. */
static __device__ uint32_t account_hash(const void *key, void *ctx) {
  return mix(REC(key)->account ^ *(uint32_t *)ctx);
}

static __device__ bool account_equal(const void *a, const void *b, void *) {
  return REC(a)->account == REC(b)->account;
}

/* By map tile; the context is the log of the tile's side. */
static __device__ uint32_t tile_hash(const void *key, void *ctx) {
  int shift = *(int *)ctx;

  return mix((REC(key)->x >> shift) * 73856093u ^ (REC(key)->y >> shift) * 19349663u);
}

static __device__ bool tile_equal(const void *a, const void *b, void *ctx) {
  return ((REC(a)->x ^ REC(b)->x) | (REC(a)->y ^ REC(b)->y)) >> *(int *)ctx == 0;
}

/* By name; the context is a case-folding table. */
static __device__ uint32_t name_hash(const void *key, void *ctx) {
  const unsigned char *fold = (const unsigned char *)ctx;
  uint32_t h = 2166136261u;

  for (const char *s = REC(key)->name; *s; s++)
    h = (h ^ fold[(unsigned char)*s]) * 16777619u;
  return h ^ h >> 15;
}

static __device__ bool name_equal(const void *a, const void *b, void *ctx) {
  const unsigned char *fold = (const unsigned char *)ctx;
  const char *s = REC(a)->name, *t = REC(b)->name;

  for (; fold[(unsigned char)*s] == fold[(unsigned char)*t]; s++, t++)
    if (!*s)
      return true;
  return false;
}

static __device__ uint32_t account_seed = 0x9e3779b9;
static __device__ int tile_shift = 4;
static __device__ unsigned char fold_case[256];

__global__ void setup(struct table *t, int *slots, unsigned *counts, uint32_t size,
                      const struct record *rows) {
  void *ctx[3] = {&account_seed, &tile_shift, fold_case};

  for (int c = 0; c < 256; c++)
    fold_case[c] = c >= 'A' && c <= 'Z' ? c + 32 : c;
  for (int k = 0; k < 3; k++)
    t[k] = {slots + k * size,   counts + k * size, size - 1,
            (const char *)rows, sizeof(*rows),     ctx[k]};
#ifndef BY_HAND
  t[0].hash = account_hash, t[0].equal = account_equal;
  t[1].hash = tile_hash, t[1].equal = tile_equal;
  t[2].hash = name_hash, t[2].equal = name_equal;
#endif
}

__global__ void generate(struct record *rows, uint32_t seed) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, r = mix(i + seed);
  uint32_t person = mix(r + 3) % 100000, caps = mix(r + 4);
  struct record rec = {r % 100000, int(mix(r + 1) % 5000), int(mix(r + 2) % 5000), {}};

  for (uint32_t k = 0; k < 5 + person % 7; k++)
    rec.name[k] = (caps >> k & 1 ? 'A' : 'a') + mix(person * 16 + k) % 26;
  rows[i] = rec;
}

__global__ void index_rows(const struct table *t) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;

  table_add WITH(account)(&t[0], row);
  table_add WITH(tile)(&t[1], row);
  table_add WITH(name)(&t[2], row);
}

__global__ void match(const struct table *t, const struct record *queries, unsigned *score) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  struct record q = queries[i];

  score[i] = table_count WITH(account)(&t[0], &q) + 3 * table_count WITH(tile)(&t[1], &q) +
             5 * table_count WITH(name)(&t[2], &q);
}

int main(void) {
  const int nrows = 1 << 17, nslots = 1 << 18, nqueries = 1 << 22;
  struct record *rows = deviceArray<record>(nrows), *queries = deviceArray<record>(nqueries);
  struct table *tables = deviceArray<table>(3);
  int *slots = deviceArray<int>(3 * nslots); /* all bits set, so EMPTY */
  unsigned *counts = deviceArray<unsigned>(3 * nslots);
  unsigned *score = deviceArray<unsigned>(nqueries);

  CHECK(cudaMemset(counts, 0, 3 * nslots * sizeof(*counts)));
  generate<<<nrows / 256, 256>>>(rows, 1);
  generate<<<nqueries / 256, 256>>>(queries, 1u << 30);
  setup<<<1, 1>>>(tables, slots, counts, nslots, rows);
  index_rows<<<nrows / 256, 256>>>(tables);
  report("hashtable", score, nqueries,
         [&] { match<<<nqueries / 256, 256>>>(tables, queries, score); });
  return 0;
}
