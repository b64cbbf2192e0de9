// Many classes inherit a few functions. A warp that meets many of them runs each function once, and
// would run it once for each class if one dispatch decided the next.
//
// REQUIRES: nvcc
// RUN: nvcc -arch=sm_90 -std=c++17 -ptx %s -DINDEX=threadIdx.x -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world %t.ptx | grep -c brx.idx | grep -x 2
// RUN: nvcc -arch=sm_90 -std=c++17 -ptx %s -DINDEX=blockIdx.x -o %t.ptx
// RUN: %ptxopt -pass=optimize --closed-world %t.ptx | grep -c brx.idx | grep -x 1

#include <utility>

struct Card {
  __device__ virtual int cost(int) const = 0;
  __device__ virtual int damage(int) const = 0;
};
template <int price> struct Priced : Card {
  __device__ int cost(int mana) const override { return mana * price; }
};
template <int price> struct Attack : Priced<price> {
  __device__ int damage(int mana) const override { return mana ^ price; }
};
template <int kind> struct Named : Attack<3 + kind % 2> {};

template <int... kinds> __device__ void deal(Card **cards, std::integer_sequence<int, kinds...>) {
  ((cards[kinds] = new Named<kinds>), ...);
}
__global__ void build(Card **cards) { deal(cards, std::make_integer_sequence<int, 24>()); }

__global__ void play(Card **cards, int *out) {
  const Card &card = *cards[INDEX];
  out[INDEX] = card.damage(card.cost(out[INDEX]));
}
