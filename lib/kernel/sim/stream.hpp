#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/sim/stream_filter.hpp"

namespace orrery {

struct Simulation;
class Stream;

struct TimeSpan {
  SimTime from;
  SimTime until;
};

/// Is shown each record of a stream, on the scheduler thread.
class StreamListener {
 public:
  virtual ~StreamListener() = default;
  virtual void take(const Stream& stream, const StreamRecord& record) noexcept = 0;
};

/// Time-stamped records that a part of the simulation publishes: a bus's messages, packets, lines
/// of text. Every stream is recorded, hashed, compared, exported, watched and checked in one way.
class Stream {
 public:
  static constexpr std::size_t max_clients = 16;

  /// `name` is such as `bus/platform`, and `sender` is the id of the model or bus that publishes.
  Stream(std::string name, const StreamCodec& codec, std::string sender = {});
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream();

  /// For loading only. Lists it in the simulation.
  Result<> join(Simulation& simulation);

  /// For loading only. The listener lasts as long as the run, and is not counted as a client.
  void listen(StreamListener& listener);

  // For the scheduler thread.

  /// Loading has ended. What is published before, as in restoring by replay, is no part of the run.
  void begin() noexcept { has_begun_ = true; }

  /// The run is being unloaded, and its listeners may be gone.
  void end() noexcept { listeners_.clear(); }

  /// Whether publish() would do anything, for an owner that has to make the bytes first.
  [[nodiscard]] bool has_listeners() const noexcept { return has_begun_ && !listeners_.empty(); }

  /// Times do not go back. A record of a size that the codec rules out is dropped with a warning.
  void publish(SimTime time, std::string_view bytes) noexcept;

  Attempt<> add_client(StreamListener& client) noexcept;
  void remove_client(const StreamListener& client) noexcept;

  // For any thread, once loading has ended.

  [[nodiscard]] const std::string& name() const noexcept { return name_; }
  [[nodiscard]] const StreamCodec& codec() const noexcept { return codec_; }
  [[nodiscard]] const std::string& sender() const noexcept { return sender_; }
  [[nodiscard]] StreamInfo info() const;
  [[nodiscard]] std::unique_ptr<StreamDecoder> decoder() const;

  // These serve a check that something does not come, which has to be able to fail.

  /// The kinds of record that can pass the filter. In a kind, a field has a list of its possible
  /// values, or an object with its possible keys; one that is null or missing can hold anything.
  [[nodiscard]] virtual std::vector<FieldValue::Object> kinds(const StreamFilter& filter) const;

  /// Why nothing could have come in that time, and what to do about it; or nothing. `has_traffic`
  /// is whether any record has had the filter's addresses.
  [[nodiscard]] virtual std::string why_dead(const StreamFilter& filter, TimeSpan span,
                                             bool has_traffic) const;

  /// Whether a check that nothing at all comes is sound although the stream is dead.
  [[nodiscard]] virtual bool may_be_idle(const StreamFilter& filter) const {
    return filter.has_only_addresses();
  }

  /// The start of a record that grew in that time and was not published by its end, such as a line
  /// without a line end. It is empty if there is none.
  [[nodiscard]] virtual std::string unfinished_record(TimeSpan /*span*/) const { return {}; }

 private:
  [[nodiscard]] virtual std::string setup() const { return {}; }

  std::string name_;
  const StreamCodec& codec_;
  std::string sender_;
  Simulation* simulation_ = nullptr;
  std::vector<StreamListener*> listeners_;
  std::size_t clients_ = 0;
  bool has_begun_ = false;
};

/// For any thread, once loading has ended.
Result<Stream*> find_stream(const Simulation& simulation, std::string_view name);

}  // namespace orrery
