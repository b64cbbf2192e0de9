// Replays the events of a network session per thread. The transition table holds pointers to
// members of a Session on the stack. -DBY_HAND: the table holds action codes, and apply() switches.
#include "bench.h"

enum State { CLOSED, OPENING, OPEN, RECOVERING, STATES };
enum Event { CONNECT, ACK, DATA, LOSS, TIMEOUT, FINISH, EVENTS };

struct Session {
  State state = CLOSED;
  uint32_t window = 1, threshold = 32, in_flight = 0, delivered = 0, rtt = 100, retries = 0;
  uint32_t dropped = 0, digest = 0;

  __device__ void ignore(uint32_t) { ++dropped; }
  __device__ void open(uint32_t) { window = 1, in_flight = 0, retries = 0; }
  __device__ void establish(uint32_t arg) { rtt = 20 + arg % 200, window = 4; }
  __device__ void send(uint32_t arg) {
    if (in_flight >= window) {
      ++dropped;
      return;
    }
    ++in_flight;
    digest = mix(digest ^ arg);
  }
  __device__ void acknowledge(uint32_t arg) {
    uint32_t n = min(in_flight, 1 + arg % 4);
    in_flight -= n, delivered += n;
    rtt = (7 * rtt + 20 + arg % 200) / 8;
    window += window < threshold ? n : 1;
  }
  __device__ void back_off(uint32_t) { window = threshold = max(window / 2, 2u); }
  __device__ void retry(uint32_t) {
    rtt = min(2 * rtt, 4000u), window = 1;
    if (++retries > 3)
      state = CLOSED;
  }
  __device__ void close(uint32_t) { dropped += in_flight, in_flight = 0; }
};

#ifdef BY_HAND
enum class Action { ignore, open, establish, send, acknowledge, back_off, retry, close };
#define ACTION(name) Action::name
__device__ void apply(Session &s, Action action, uint32_t arg) {
  switch (action) {
  case Action::ignore:
    return s.ignore(arg);
  case Action::open:
    return s.open(arg);
  case Action::establish:
    return s.establish(arg);
  case Action::send:
    return s.send(arg);
  case Action::acknowledge:
    return s.acknowledge(arg);
  case Action::back_off:
    return s.back_off(arg);
  case Action::retry:
    return s.retry(arg);
  case Action::close:
    return s.close(arg);
  }
}
#else
using Action = void (Session::*)(uint32_t);
#define ACTION(name) &Session::name
__device__ void apply(Session &s, Action action, uint32_t arg) { (s.*action)(arg); }
#endif

struct Transition {
  Action action;
  State next; // the action may override it
};
struct Table {
  Transition on[STATES][EVENTS];
};

__global__ void make_table(Table *table) {
  auto &on = table->on;
  for (int s = 0; s < STATES; ++s) {
    for (int e = 0; e < EVENTS; ++e)
      on[s][e] = {ACTION(ignore), State(s)};
    if (s != CLOSED)
      on[s][FINISH] = {ACTION(close), CLOSED};
  }
  on[CLOSED][CONNECT] = {ACTION(open), OPENING};
  on[OPENING][ACK] = {ACTION(establish), OPEN};
  on[OPENING][TIMEOUT] = {ACTION(retry), OPENING};
  on[OPEN][DATA] = {ACTION(send), OPEN};
  on[OPEN][ACK] = {ACTION(acknowledge), OPEN};
  on[OPEN][LOSS] = {ACTION(back_off), RECOVERING};
  on[OPEN][TIMEOUT] = {ACTION(retry), RECOVERING};
  on[RECOVERING][DATA] = {ACTION(send), RECOVERING};
  on[RECOVERING][ACK] = {ACTION(acknowledge), OPEN};
  on[RECOVERING][TIMEOUT] = {ACTION(retry), RECOVERING};
}

// An entry of the log has the event in its low three bits and the argument above them.
__global__ void make_log(uint16_t *entries) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, r = mix(i), p = r % 64;
  Event e = p < 28   ? DATA
            : p < 50 ? ACK
            : p < 57 ? CONNECT
            : p < 61 ? LOSS
            : p < 63 ? TIMEOUT
                     : FINISH;
  entries[i] = uint16_t(r >> 19 << 3 | e);
}

__global__ void replay(const Table *table, const uint16_t *entries, int sessions, int steps,
                       uint32_t *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Session session;
  for (int step = 0; step < steps; ++step) {
    uint32_t entry = entries[step * sessions + i];
    const Transition &t = table->on[session.state][entry & 7];
    session.state = t.next;
    apply(session, t.action, entry >> 3);
  }
  out[i] = 8 * session.delivered + session.dropped + session.rtt + session.digest % 64;
}

int main() {
  const int sessions = 1 << 19, steps = 256;
  Table *table = deviceArray<Table>(1);
  uint16_t *entries = deviceArray<uint16_t>(size_t(sessions) * steps);
  make_table<<<1, 1>>>(table);
  make_log<<<sessions, steps>>>(entries);
  uint32_t *out = deviceArray<uint32_t>(sessions);
  report("sessionfsm", out, sessions,
         [&] { replay<<<sessions / 256, 256>>>(table, entries, sessions, steps, out); });
}
