#pragma once

#include <map>
#include <memory>
#include <string>

#include "orrery/rpc/json.hpp"
#include "orrery/run/supervisor.hpp"
#include "orrery/sim/dropping_queue.hpp"
#include "orrery/sim/stream.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery {

/// A source of notifications, which the scheduler thread fills and the I/O thread empties.
class Feed {
 public:
  explicit Feed(std::string_view method) : method_(method) {}
  virtual ~Feed() = default;

  /// What its notifications are called.
  [[nodiscard]] std::string_view method() const { return method_; }

  // For the scheduler thread.
  virtual Attempt<> attach() noexcept = 0;
  virtual void detach() noexcept = 0;

  /// Where the scheduler thread counts what it has put in, if a procedure can wait for that.
  [[nodiscard]] virtual const QueueCounts* counts() const noexcept { return nullptr; }

  /// Null unless all its items are records of one kind of stream.
  [[nodiscard]] virtual const StreamCodec* codec() const { return nullptr; }

  // For a procedure's check that something does not come, which has to be able to fail.

  /// The models or buses that give it items.
  [[nodiscard]] virtual std::vector<std::string> senders() const { return {}; }

  /// Each kind of item that it can be given. A field has a list of its possible values, or an
  /// object with its possible keys; one that is null or missing can hold anything.
  [[nodiscard]] virtual Json kinds() const { return Json::array({Json::object()}); }

  /// Why nothing could have come in that time, or nothing.
  [[nodiscard]] virtual std::string why_dead(TimeSpan /*span*/) const { return {}; }

  /// Whether a check that nothing at all comes is sound although the feed is dead.
  [[nodiscard]] virtual bool may_be_idle() const { return true; }

  /// What would be an item if it had been ended, or null.
  [[nodiscard]] virtual Json unfinished_item(TimeSpan /*span*/) const { return {}; }

  /// The parameters of the oldest notification that has not been sent.
  virtual std::optional<Json> next() = 0;

 private:
  std::string_view method_;
};

/// The subscriptions of one client. They end with the client, or with their run.
class Feeds {
 public:
  static constexpr std::size_t max_subscriptions = 16;

  explicit Feeds(Supervisor& supervisor) : supervisor_(supervisor) {}
  Feeds(const Feeds&) = delete;
  Feeds& operator=(const Feeds&) = delete;
  ~Feeds() { remove_all(); }

  /// Throws RpcError if there is no room for another.
  void check_room() const;

  /// Takes over a feed that is attached to the current run, and returns its id. Unless
  /// `is_sent`, write() leaves its items to whoever else holds it.
  std::int64_t add(std::shared_ptr<Feed> feed, bool is_sent = true);
  bool remove(std::int64_t id);
  void remove_all();

  [[nodiscard]] bool empty() const { return feeds_.empty(); }
  [[nodiscard]] bool has(std::int64_t id) const { return feeds_.contains(id); }

  /// Appends notifications to `output` until there are no more, or it has grown to `limit`.
  void write(std::string& output, std::size_t limit);

 private:
  struct Entry {
    std::shared_ptr<Feed> feed;
    std::uint64_t generation;
    bool is_sent;
  };

  Supervisor& supervisor_;
  std::map<std::int64_t, Entry> feeds_;
  std::int64_t last_id_ = 0;
};

}  // namespace orrery
