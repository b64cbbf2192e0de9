// What a generated program and the host that runs it agree on.
//
// The host launches setup<<<1, 1>>>(words), and reads a function pointer from the start of
// `words`. It swaps the halves of each variable named rewrittenN. For each kernel testN it then
// zeroes `words`, and launches testN<<<blockCount, blockSize>>>(words, pointer).

#pragma once

constexpr unsigned blockCount = 2;
constexpr unsigned blockSize = 64;
constexpr unsigned threadCount = blockCount * blockSize;
/// Each thread has four words to work in and four for results. The last eight are for all.
constexpr unsigned wordCount = 8 * threadCount + 8;
constexpr unsigned maxRewritten = 32;

inline unsigned checksum(const unsigned *words) {
  unsigned sum = 0;
  for (unsigned i = 0; i != wordCount; ++i)
    sum = (sum ^ sum >> 15) * 0x2c1b3c6du + words[i];
  return sum;
}
