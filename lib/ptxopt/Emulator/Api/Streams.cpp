#include "ptxopt/Emulator/Api/Streams.h"

namespace ptxopt::emulator {

static constexpr int relaxedCapture = 2;
static thread_local int captureMode = 0;

Stream *Streams::find(Stream *handle) {
  auto own = perThread_.find(std::this_thread::get_id());
  // The calls for per-thread default streams are aliases, so only a capture tells them apart.
  if (!handle && own != perThread_.end() && own->second->capture)
    return own->second;
  if (handle < perThread())
    return &legacy_;
  if (handle != perThread())
    return streams_.contains(handle) ? handle : nullptr;
  if (own == perThread_.end())
    own = perThread_.emplace(std::this_thread::get_id(), streams_.add({++lastId_})).first;
  return own->second;
}

Status Streams::with(Stream *handle, function_ref<Status(Stream &)> use) {
  Stream *stream = find(handle);
  return stream ? use(*stream) : Status::InvalidResourceHandle;
}

Status Streams::create(Stream **handle, unsigned flags, int priority) {
  if (!handle || flags > 1)
    return Status::InvalidValue;
  return give(handle, streams_.add({++lastId_, flags == 1, std::clamp(priority, -5, 0)}));
}

Status Streams::destroy(Stream *handle) {
  return require(streams_.erase(handle), Status::InvalidResourceHandle);
}

void Streams::reset() {
  streams_.clear();
  events_.clear();
  perThread_.clear();
  captureCount_ = 0;
}

Status Streams::spoilCaptures(Status status, function_ref<bool(Stream &)> isAffected) {
  bool isAny = false;
  if (captureCount_)
    streams_.forEach([&](Stream &stream) {
      if (stream.capture && isAffected(stream))
        isAny = stream.capture->isSpoilt = true;
    });
  return require(!isAny, status);
}

Status Streams::checkNoCapture() {
  return spoilCaptures(Status::StreamCaptureUnsupported, [](Stream &stream) {
    return stream.capture->isStrict && captureMode != relaxedCapture;
  });
}

Status Streams::catchUp(Stream &stream) {
  if (&stream != &legacy_) {
    stream.last = std::max(stream.last, stream.isNonBlocking ? 0 : legacy_.last);
    return Status::Success;
  }
  stream.last = std::max(stream.last, lastBlocking_);
  return spoilCaptures(Status::StreamCaptureImplicit,
                       [](Stream &other) { return !other.isNonBlocking; });
}

Status Streams::submit(Stream *handle, Task task, Timing timing) {
  return with(handle, [&](Stream &stream) {
    if (Capture *capture = stream.capture.get()) {
      size_t index = capture->nodes.size();
      capture->nodes.push_back({std::move(task), {stream.frontier.begin(), stream.frontier.end()}});
      for (size_t dependency : std::exchange(stream.frontier, {index}))
        capture->leaves.erase(dependency);
      capture->leaves.insert(index);
      return require(!capture->isSpoilt, Status::StreamCaptureInvalidated);
    }
    if (Status status = catchUp(stream); failed(status))
      return status;
    Work work = std::move(task.work);
    if (task.kind == Task::Kind::Kernel)
      work = [this, launch = std::move(task.call.launch)] { device_.run(launch); };
    if (timing == Timing::BeforeReturning ||
        (timing == Timing::AtOnceIfIdle && device_.isDone(stream.last))) {
      Status status = timing == Timing::BeforeReturning ? device_.wait(stream.last) : Status();
      if (!failed(status))
        work();
      return status;
    }
    stream.last = device_.enqueue(std::move(work));
    if (!stream.isNonBlocking)
      lastBlocking_ = stream.last;
    return setting("CUDA_LAUNCH_BLOCKING") == "1" ? device_.wait(stream.last) : Status::Success;
  });
}

Status Streams::synchronize(Stream *handle, bool onlyAsks) {
  return with(handle, [&](Stream &stream) {
    if (stream.capture) {
      stream.capture->isSpoilt = true;
      return Status::StreamCaptureUnsupported;
    }
    if (Status status = catchUp(stream); failed(status))
      return status;
    return onlyAsks && !device_.isDone(stream.last) ? Status::NotReady : device_.wait(stream.last);
  });
}

Status Streams::synchronizeDevice() {
  Status status = spoilCaptures(Status::StreamCaptureUnsupported, [](Stream &) { return true; });
  return failed(status) ? status : device_.wait(device_.lastTicket());
}

Status Streams::createEvent(Event **handle, unsigned flags) {
  constexpr unsigned disableTiming = 2, allFlags = 7;
  if (!handle || flags > allFlags)
    return Status::InvalidValue;
  return give(handle, events_.add({!(flags & disableTiming)}));
}

Status Streams::destroyEvent(Event *handle) {
  return require(events_.erase(handle), Status::InvalidResourceHandle);
}

Status Streams::record(Event *event, Stream *handle) {
  Stream *stream = find(handle);
  if (!stream || !events_.contains(event))
    return Status::InvalidResourceHandle;
  event->capture = stream->capture;
  event->frontier = stream->frontier;
  if (stream->capture)
    return Status::Success;
  event->time = std::make_shared<Event::Time>();
  Status status =
      submit(handle,
             {Task::Kind::Host, [time = event->time] { *time = std::chrono::steady_clock::now(); }},
             Timing::AtOnceIfIdle);
  event->ticket = stream->last;
  return status;
}

Status Streams::waitFor(Stream *handle, Event *event) {
  Stream *stream = find(handle);
  if (!stream || !events_.contains(event))
    return Status::InvalidResourceHandle;
  std::shared_ptr<Capture> capture = event->capture.lock();
  if (!capture) {
    stream->last = std::max(stream->last, event->ticket);
    if (!stream->isNonBlocking)
      lastBlocking_ = std::max(lastBlocking_, stream->last);
    return Status::Success;
  }
  if (stream == &legacy_ || (stream->capture && stream->capture != capture)) {
    capture->isSpoilt = true;
    return stream == &legacy_ ? Status::StreamCaptureImplicit : Status::StreamCaptureMerge;
  }
  stream->capture = capture;
  stream->frontier.insert(event->frontier.begin(), event->frontier.end());
  return Status::Success;
}

Status Streams::synchronizeEvent(Event *event, bool onlyAsks) {
  if (!events_.contains(event))
    return Status::InvalidResourceHandle;
  if (!event->capture.expired())
    return Status::CapturedEvent;
  return onlyAsks && !device_.isDone(event->ticket) ? Status::NotReady
                                                    : device_.wait(event->ticket);
}

Status Streams::elapsedTime(float *milliseconds, Event *start, Event *end) {
  for (Event *event : {start, end})
    if (!events_.contains(event) || !event->isTimed || !event->time)
      return Status::InvalidResourceHandle;
  if (!device_.isDone(std::max(start->ticket, end->ticket)))
    return Status::NotReady;
  return give(milliseconds,
              std::chrono::duration<float, std::milli>(*end->time - *start->time).count());
}

Status Streams::beginCapture(Stream *handle, int mode) {
  return with(handle, [&](Stream &stream) {
    if (mode < 0 || mode > relaxedCapture)
      return Status::InvalidValue;
    if (&stream == &legacy_)
      return Status::StreamCaptureUnsupported;
    if (stream.capture)
      return Status::IllegalState;
    stream.capture = std::make_shared<Capture>(Capture{++lastId_, &stream, mode != relaxedCapture});
    ++captureCount_;
    return Status::Success;
  });
}

Status Streams::endCapture(Stream *handle, Graph **graph) {
  return with(handle, [&](Stream &stream) {
    std::shared_ptr<Capture> capture = stream.capture;
    if (!capture)
      return Status::IllegalState;
    if (capture->origin != &stream)
      return Status::StreamCaptureUnmatched;
    bool isJoined = std::ranges::includes(stream.frontier, capture->leaves);
    Status status = capture->isSpoilt ? Status::StreamCaptureInvalidated
                                      : require(isJoined, Status::StreamCaptureUnjoined);
    --captureCount_;
    streams_.forEach([&](Stream &member) {
      if (member.capture == capture) {
        member.capture.reset();
        member.frontier.clear();
      }
    });
    give(graph, failed(status) ? nullptr : device_.graphs->add(std::move(capture->nodes)));
    return status;
  });
}

Status Streams::captureInfo(Stream *handle, int *status, uint64_t *id) {
  return with(handle, [&](Stream &stream) {
    if (stream.capture)
      give(id, stream.capture->id);
    return give(status, !stream.capture ? 0 : stream.capture->isSpoilt ? 2 : 1);
  });
}

Status Streams::exchangeCaptureMode(int *mode) {
  if (!mode || *mode < 0 || *mode > relaxedCapture)
    return Status::InvalidValue;
  std::swap(*mode, captureMode);
  return Status::Success;
}

} // namespace ptxopt::emulator
