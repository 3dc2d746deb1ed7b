#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "orrery/core/bytes.hpp"
#include "orrery/core/random.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/model_adapter.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/sim/sync_protocol.hpp"

// The master and a worker take turns. The master sends an Order. The worker carries it out, and on
// the way may send requests, each of which the master answers; then it says that it is done.
// Both ends are the same release on machines of one byte order, which `hello` makes sure of.
namespace orrery {

inline constexpr std::uint32_t worker_protocol_version = 6;

/// A model's state may be larger than a message, and crosses in pieces.
inline constexpr std::size_t state_piece_size = SyncProtocol::max_payload / 2;

inline std::span<const std::byte> state_piece(std::span<const std::byte> state,
                                              std::size_t offset) {
  const auto rest = state.subspan(std::min(offset, state.size()));
  return rest.first(std::min(rest.size(), state_piece_size));
}

/// It fills a word, as a Report does, so that the values after it are copied as whole words.
enum class Order : std::uint64_t {
  hello,  ///< version, Blueprint
  /// a model's id; any number of: key, hash of its Makeup. Done: the version of its state; a
  /// refusal, or no text; its traits.
  attach,
  initialise,  ///< model. Done: its inputs, its outputs.
  start,       ///< model, StartStage, WiredPorts, its inputs. Done: its inputs, its outputs.
  prepare,     ///< All models have started.
  // These three run ahead of their turn, and end in Report::stopped unless they say otherwise.
  tick,         ///< inputs. If no step needs its turn, done: outputs.
  steps,        ///< first, last; the inputs, unless this tick's have been sent.
  events,       ///< time; up to max_events_in_order of: id, successor, cycle time, service
  step,         ///< As `steps`, but they have their turn.
  pace,         ///< The wall time of a tick.
  call,         ///< time, service. It may also come while the worker's own `call` is unanswered.
  poll,         ///< budget, inside a `wait`. Done: whether the answer is there.
  save,         ///< model, offset. Done: the size of its state, the piece at that offset.
  restore,      ///< model, the size of its state, offset, the piece at that offset
  fetch_ports,  ///< Done: outputs.
  set_ports,    ///< inputs, outputs
  teardown,     ///< model, time. Done: its outputs.
  leave,        ///< The worker then ends.
  answer,       ///< To a request.
};

enum class Report : std::uint64_t {
  done,
  failed,    ///< blame, message
  ports,     ///< any number of PortDefinition
  service,   ///< name
  schedule,  ///< EventPlan. Answer: the event, or zero and a refusal.
  remove,    ///< event, first service, last service. Answer: whether it was there.
  wait,      ///< what on, time-out. Answer, after some `poll`s: the outcome.
  say,       ///< speaker, text
  warn,      ///< kind, subject, message, count
  change,    ///< event, first service, last service, EventChange. Answer: a refusal, or no text.
  link,      ///< model, the name of a service that it calls
  call,      ///< link. Answer: whether the service failed; a refusal, or no text.
  finish,
  /// How many jobs have ended; whether the next needs its turn; any number of: an event's place in
  /// the order, the request that it has kept (`schedule`, `change` or `remove`), its EventPlan or
  /// EventChange. The answer gives the turn, and the job ends with `done`.
  stopped,
  slow,  ///< TracedSpan::Kind, name, the last of a group, companions, cost
};

inline constexpr std::size_t max_events_in_order = 2048;

/// A worker begins no more of an order's events after this long, so that each of them still has
/// the whole time-out.
inline Duration time_to_begin_events(const SimulationSettings& settings) {
  return std::min<Duration>(settings.sync_timeout / 4, std::chrono::seconds(1));
}

/// Adds a text to a hash.
inline std::uint64_t stirred(std::uint64_t hash, std::string_view text) {
  return RandomStream(hash, text).next();
}

/// What one model is made from: a hash for each key of its entry. That of a file is of its content,
/// or zero if it cannot be read.
using Makeup = std::map<std::string, std::uint64_t, std::less<>>;

/// What a master and its worker must agree on.
struct Blueprint {
  Duration dt;
  SimTime start_time;
  SimTime stop_time;
  std::uint64_t seed;
  ZuluTime epoch;
  ZuluTime mission_start;
  std::uint64_t maths;       ///< The fingerprint of portable maths, or zero for the host's.
  std::uint64_t models = 0;  ///< A hash of their ids and periods.

  static Blueprint of(const SimulationSettings& settings) {
    return {settings.dt,
            settings.start_time,
            settings.stop_time,
            settings.seed,
            settings.calendar.epoch,
            settings.calendar.mission_start,
            settings.maths == Maths::portable ? fingerprint_of(settings.maths) : 0};
  }

  void add_model(std::string_view id, Duration period) {
    models = stirred(stirred(models, id), std::to_string(period.count()));
  }

  bool operator==(const Blueprint&) const = default;
};

/// Builds a message in a buffer that it makes once. std::ranges::copy would go byte by byte.
class MessageWriter {
 public:
  template <class Kind, class... Fields>
  MessageWriter& start(Kind kind, const Fields&... fields) {
    size_ = 0;
    return put(kind, fields...);
  }

  template <class... Fields>
  MessageWriter& put(const Fields&... fields) {
    (field(fields), ...);
    return *this;
  }

  MessageWriter& put_bytes(std::span<const std::byte> bytes) {
    if (bytes.size() > buffer_.size() - size_) {
      throw Interruption("a message between master and worker is over the limit of 256 KiB");
    }
    std::copy_n(bytes.data(), bytes.size(), buffer_.data() + size_);
    size_ += bytes.size();
    return *this;
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return {buffer_.data(), size_}; }

 private:
  template <class T>
  void field(const T& value) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      const std::string_view text(value);
      put(static_cast<std::uint32_t>(text.size())).put_bytes(std::as_bytes(std::span(text)));
    } else {
      static_assert(std::is_trivially_copyable_v<T>);
      put_bytes(std::as_bytes(std::span(&value, 1)));
    }
  }

  void field(const std::vector<std::uint32_t>& offsets) {
    put(static_cast<std::uint32_t>(offsets.size())).put_bytes(std::as_bytes(std::span(offsets)));
  }

  void field(const PortDefinition& port) {
    put(port.name, port.direction, port.type, port.unit, port.least, port.most, port.low, port.high,
        port.unit_definition, port.is_difference,
        static_cast<std::uint32_t>(std::ranges::distance(port.labels)));
    for (const auto& label : port.labels) {
      put(label.low, label.high, label.text);
    }
  }

  void field(const ModelTraits& traits) {
    put(traits.starts_in_check, traits.starts_from_inputs, traits.knows_stop_time,
        traits.given_inputs, traits.has_step_code);
  }

  std::vector<std::byte> buffer_ = std::vector<std::byte>(SyncProtocol::max_payload);
  std::size_t size_ = 0;
};

/// Takes a message apart. What it gives is good until the next message comes.
class MessageReader {
 public:
  explicit MessageReader(std::span<const std::byte> bytes = {}) : fields_(bytes) {}

  template <class T>
  T get() {
    return checked(fields_.take<T>());
  }

  template <class T>
  T get_up_to(T last) {
    return checked(fields_.take_up_to(last));
  }

  std::string_view text() { return checked(fields_.take_text()); }
  bool flag() { return get<std::uint8_t>() != 0; }

  std::vector<std::uint32_t> offsets() {
    std::vector<std::uint32_t> offsets(get_up_to(static_cast<std::uint32_t>(rest().size())));
    get_bytes(std::as_writable_bytes(std::span(offsets)));
    return offsets;
  }

  Labels labels() {
    Labels labels;
    for (auto count = get<std::uint32_t>(); count > 0; --count) {
      if (!labels.add({get<std::int64_t>(), get<std::int64_t>(), std::string(text())})) {
        throw_malformed();
      }
    }
    return labels;
  }

  // The elements of a braced list are evaluated in order.
  PortDefinition port() {
    return {std::string(text()),
            get_up_to(PortDirection::state),
            get_up_to(ValueType::text),
            std::string(text()),
            get<std::int64_t>(),
            get<std::int64_t>(),
            get<double>(),
            get<double>(),
            std::string(text()),
            flag(),
            labels()};
  }
  ModelTraits traits() { return {flag(), flag(), flag(), offsets(), flag()}; }

  void get_bytes(std::span<std::byte> into) {
    std::copy_n(checked(fields_.take_bytes(into.size())).data(), into.size(), into.data());
  }

  [[nodiscard]] std::span<const std::byte> rest() const { return fields_.rest(); }

  [[noreturn]] static void throw_malformed() {
    throw Interruption("a message between master and worker is malformed; run one release on both");
  }

 private:
  template <class T>
  [[nodiscard]] T checked(T field) const {
    if (fields_.failed()) {
      throw_malformed();
    }
    return field;
  }

  ByteReader<std::span<const std::byte>> fields_;
};

}  // namespace orrery
