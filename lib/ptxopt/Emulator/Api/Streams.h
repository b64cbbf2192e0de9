// Streams, events, and the capture of graphs.

#pragma once

#include "ptxopt/Emulator/Api/Graphs.h"

#include <chrono>
#include <set>
#include <thread>

namespace ptxopt::emulator {

/// The indices of the captured nodes that the next one has to follow.
using Frontier = std::set<size_t>;

struct Capture {
  uint64_t id;
  const Stream *origin;
  /// Whether calls that are unsafe during a capture spoil it.
  bool isStrict;
  bool isSpoilt = false;
  std::vector<Node> nodes = {};
  /// The nodes that no other follows.
  Frontier leaves = {};
};

struct Stream {
  uint64_t id = 0;
  bool isNonBlocking = false;
  int priority = 0;
  /// The last work that anything more in it has to follow.
  Ticket last = 0;
  std::shared_ptr<Capture> capture = {};
  Frontier frontier = {};
};

struct Event {
  using Time = std::chrono::steady_clock::time_point;

  bool isTimed = true;
  Ticket ticket = 0;
  /// Null until it is recorded.
  std::shared_ptr<Time> time = {};
  std::weak_ptr<Capture> capture = {};
  Frontier frontier = {};
};

/// A `Stream *` is the program's handle, which may be one of the numbers for a default stream.
class Streams {
public:
  /// How work that does not need the device's thread is done.
  enum class Timing : uint8_t { Queued, AtOnceIfIdle, BeforeReturning };

  explicit Streams(Device &device) : device_(device) {}

  Status create(Stream **handle, unsigned flags, int priority);
  Status destroy(Stream *handle);
  /// Fails for a bad handle, and otherwise gives what `use` gives.
  Status with(Stream *handle, function_ref<Status(Stream &)> use);
  Status submit(Stream *handle, Task task, Timing timing = Timing::Queued);
  Status synchronize(Stream *handle, bool onlyAsks = false);
  Status synchronizeDevice();
  /// For a call that may not happen during a capture.
  Status checkNoCapture();

  Status createEvent(Event **handle, unsigned flags);
  Status destroyEvent(Event *handle);
  Status record(Event *event, Stream *handle);
  Status waitFor(Stream *handle, Event *event);
  Status synchronizeEvent(Event *event, bool onlyAsks = false);
  Status elapsedTime(float *milliseconds, Event *start, Event *end);

  Status beginCapture(Stream *handle, int mode);
  Status endCapture(Stream *handle, Graph **graph);
  Status captureInfo(Stream *handle, int *status, uint64_t *id);
  static Status exchangeCaptureMode(int *mode);

  /// The handle of the calling thread's default stream.
  static Stream *perThread() { return reinterpret_cast<Stream *>(2); }
  void reset();

private:
  Stream *find(Stream *handle);
  /// Makes the stream follow all that the default stream's rules put before it.
  Status catchUp(Stream &stream);
  Status spoilCaptures(Status status, function_ref<bool(Stream &)> isAffected);

  Device &device_;
  Stream legacy_;
  Handles<Stream> streams_;
  Handles<Event> events_;
  std::map<std::thread::id, Stream *> perThread_;
  /// The last work of any stream that the legacy one waits for.
  Ticket lastBlocking_ = 0;
  uint64_t lastId_ = 1;
  unsigned captureCount_ = 0;
};

} // namespace ptxopt::emulator
