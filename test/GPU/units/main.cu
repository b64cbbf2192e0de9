// Pointers and objects that kernels make go from each unit to each other one.
#include "../portable-calls/expect.h"
#include "unit.h"

int main() {
  Unit units[] = {unit1(), unit2(), unit3()};
  for (int from = 1; from <= 3; ++from) {
    const Unit &maker = units[from - 1];
    maker.setGain(7 * from);
    int stateless = 1 + 10 * from, stateful = STATEFUL ? 14 * from : stateless;
    for (int to = 1; to <= 3; ++to) {
      const Unit &user = units[to - 1];
      EXPECT(user.call(maker.take(Stateless)), stateless);
      EXPECT(user.call(maker.take(Stateful)), stateful);
      EXPECT(user.call(maker.take(FromTable)), stateful);
      EXPECT(user.call(maker.take(Everywhere)), -500 - to);
      EXPECT(user.call(maker.take(ReadsTile)), 600 + to + from);
      EXPECT(maker.take(Everywhere) == user.take(Everywhere), 1);
      EXPECT(maker.take(Stateless) == user.take(Stateless), from == to);
      EXPECT(user.evaluate(maker.build()), 1000 + stateful);
    }
    EXPECT(maker.calls(), STATEFUL ? 9 : 0);
  }
}
