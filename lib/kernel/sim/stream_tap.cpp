#include "orrery/sim/stream_tap.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

namespace orrery {
namespace {

constexpr std::size_t most_unsent_records = 4096;
constexpr std::size_t most_unsent_bytes = std::size_t{2} << 20U;

constexpr WarningKind messages_dropped{
    "messages_dropped", [](std::string_view sender, const Evidence& evidence) {
      return fmt::format(
          "a client that watches {} missed {}s: it reads too slowly; filter them, or record",
          sender, evidence.words[0]);
    }};

DroppingQueue<char> queue_for(std::span<const StreamTap::Source> sources) {
  std::size_t width = 1;
  for (const auto& source : sources) {
    width = std::max(width, QueuedRecord::width(source.stream->codec()));
  }
  return DroppingQueue<char>(
      std::clamp<std::size_t>(most_unsent_bytes / width, 16, most_unsent_records), width);
}

}  // namespace

void QueuedRecord::put(std::span<char> row, const Stream& stream,
                       const StreamRecord& record) noexcept {
  const QueuedRecord head{&stream, record.time, record.bytes.size()};
  std::memcpy(row.data(), &head, sizeof head);
  record.bytes.copy(row.subspan(sizeof head).data(), record.bytes.size());
}

std::pair<const Stream*, StreamRecord> QueuedRecord::get(std::span<const char> row) noexcept {
  QueuedRecord head{};
  std::memcpy(static_cast<void*>(&head), row.data(), sizeof head);
  return {head.stream, {head.time, {row.data() + sizeof head, head.size}}};
}

StreamTap::StreamTap(std::vector<Source> sources, Notices& notices)
    : sources_(std::move(sources)), notices_(notices), queue_(queue_for(sources_)) {}

Attempt<> StreamTap::attach() noexcept {
  for (const auto& source : sources_) {
    if (const auto added = source.stream->add_client(*this); !added) {
      detach();
      return added;
    }
  }
  return {};
}

void StreamTap::detach() noexcept {
  for (const auto& source : sources_) {
    source.stream->remove_client(*this);
  }
}

std::size_t StreamTap::index_of(const Stream* stream) const noexcept {
  return static_cast<std::size_t>(std::ranges::find(sources_, stream, &Source::stream) -
                                  sources_.begin());
}

void StreamTap::take(const Stream& stream, const StreamRecord& record) noexcept {
  const auto& filter = sources_[index_of(&stream)].filter;
  if (!has_traffic_.get()) {
    has_traffic_.set(filter.is_addressed(record.bytes));
  }
  if (!filter.passes(record.bytes)) {
    return;
  }
  if (const auto row = queue_.claim(); !row.empty()) {
    QueuedRecord::put(row, stream, record);
    queue_.commit();
  } else {
    queue_.drop(record.time);
    notices_.warn(messages_dropped, stream.sender().empty() ? stream.name() : stream.sender(),
                  {.words = {stream.codec().noun}});
  }
}

std::optional<StreamTap::Delivery> StreamTap::next() {
  const auto row = queue_.front();
  if (row.empty()) {
    return std::nullopt;
  }
  const auto [stream, record] = QueuedRecord::get(row);
  delivered_ = record.bytes;
  const Delivery delivery{
      index_of(stream), {record.time, delivered_}, queue_.dropped_before_front()};
  queue_.release();
  return delivery;
}

std::string StreamTap::why_dead(TimeSpan span) const {
  std::string why;
  for (const auto& source : sources_) {
    why = source.stream->why_dead(source.filter, span, has_traffic_.get());
    if (why.empty()) {
      break;
    }
  }
  return why;
}

}  // namespace orrery
