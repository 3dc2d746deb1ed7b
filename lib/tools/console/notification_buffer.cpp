#include "orrery/console/notification_buffer.hpp"

namespace orrery::console {
namespace {

constexpr std::size_t max_buffered_bytes = 4 * 1024 * 1024;

/// A browser may wake a hidden page only once a minute.
constexpr std::chrono::seconds abandoned_after{150};

}  // namespace

NotificationBuffer::NotificationBuffer(Client client)
    : reader_([this](const std::stop_token& stop, Client own) { read(stop, std::move(own)); },
              std::move(client)) {}

Json NotificationBuffer::take(std::size_t most) {
  std::deque<std::string> items;
  Json taken;
  {
    const std::scoped_lock lock(mutex_);
    items.swap(items_);
    bytes_ = 0;
    taken_at_ = std::chrono::steady_clock::now();
    most = std::min(most, items.size());
    taken = {{"dropped", std::exchange(dropped_, 0) + items.size() - most}, {"ended", has_ended_}};
  }
  auto& list = taken["items"] = Json::array();
  for (auto index = items.size() - most; index < items.size(); ++index) {
    list.push_back(Json::parse(items[index]));
  }
  return taken;
}

bool NotificationBuffer::is_abandoned() const {
  const std::scoped_lock lock(mutex_);
  return std::chrono::steady_clock::now() - taken_at_ > abandoned_after;
}

void NotificationBuffer::read(const std::stop_token& stop, Client client) {
  while (!stop.stop_requested() && !is_abandoned()) {
    if (client.await(std::chrono::milliseconds(50))) {
      const auto notification = client.receive();
      if (!notification || !notification->contains("params") ||
          notification->value("method", Json()) == "subscription_ended") {
        break;
      }
      keep(dump((*notification)["params"]));
    }
  }
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
}

void NotificationBuffer::keep(std::string item) {
  const std::scoped_lock lock(mutex_);
  bytes_ += item.size();
  items_.push_back(std::move(item));
  for (; bytes_ > max_buffered_bytes; ++dropped_) {
    bytes_ -= items_.front().size();
    items_.pop_front();
  }
}

}  // namespace orrery::console
