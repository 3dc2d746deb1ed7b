#include "orrery/methods/feeds.hpp"

#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

std::string notification(std::string_view method, Json params) {
  return dump({{"jsonrpc", "2.0"}, {"method", method}, {"params", std::move(params)}}) + '\n';
}

}  // namespace

void Feeds::check_room() const {
  if (feeds_.size() >= max_subscriptions) {
    throw RpcError{RpcCode::refused, "this connection has 16 subscriptions, which is the limit"};
  }
}

std::int64_t Feeds::add(std::shared_ptr<Feed> feed, bool is_sent) {
  feeds_[++last_id_] = {std::move(feed), supervisor_.generation(), is_sent};
  return last_id_;
}

bool Feeds::remove(std::int64_t id) {
  const auto entry = feeds_.extract(id);
  if (entry && entry.mapped().generation == supervisor_.generation()) {
    // The job keeps the feed alive until the scheduler thread has let go of it.
    const auto detach = [feed = entry.mapped().feed](SimulationMaster& /*master*/) {
      feed->detach();
      return Attempt<>();
    };
    supervisor_.run()->submit({.work = detach, .kind = Job::Kind::releases});
  }
  return !entry.empty();
}

void Feeds::remove_all() {
  while (!feeds_.empty()) {
    remove(feeds_.begin()->first);
  }
}

void Feeds::write(std::string& output, std::size_t limit) {
  std::erase_if(feeds_, [&](const auto& entry) {
    const bool has_ended = entry.second.generation != supervisor_.generation();
    if (has_ended) {
      output += notification("subscription_ended", {{"subscription", entry.first}});
    }
    return has_ended;
  });
  // In turns, so that a busy subscription does not crowd out a quiet one.
  for (bool has_more = true; has_more && output.size() < limit;) {
    has_more = false;
    for (auto& [id, entry] : feeds_) {
      if (auto params = entry.is_sent ? entry.feed->next() : std::nullopt) {
        (*params)["subscription"] = id;
        output += notification(entry.feed->method(), std::move(*params));
        has_more = true;
      }
    }
  }
}

}  // namespace orrery
