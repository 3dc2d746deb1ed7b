#pragma once

#include <memory>
#include <vector>

#include "orrery/methods/call.hpp"
#include "orrery/methods/feeds.hpp"
#include "orrery/sim/stream_tap.hpp"

namespace orrery {

/// One notification for each record of some streams, with `dropped` added.
class StreamFeed final : public Feed {
 public:
  enum class Form {
    fields,        ///< As record_json() gives them.
    named_fields,  ///< With `stream` too.
    named_row,     ///< As row_json() gives it, with `stream`.
  };

  /// Each stream is filtered by `where`, as in read_filter(). Throws RpcError, also if a procedure
  /// asks for the stream of a model that has made way for a real unit.
  StreamFeed(const Call& call, std::string_view method, const std::vector<Stream*>& streams,
             const Json& where, Form form = Form::fields);

  Attempt<> attach() noexcept override { return tap_.attach(); }
  void detach() noexcept override { tap_.detach(); }
  [[nodiscard]] const QueueCounts* counts() const noexcept override { return &tap_.counts(); }
  [[nodiscard]] const StreamCodec* codec() const override;
  [[nodiscard]] std::vector<std::string> senders() const override;
  [[nodiscard]] Json kinds() const override;
  [[nodiscard]] std::string why_dead(TimeSpan span) const override { return tap_.why_dead(span); }
  [[nodiscard]] bool may_be_idle() const override;
  [[nodiscard]] Json unfinished_item(TimeSpan span) const override;
  std::optional<Json> next() override;

 private:
  StreamTap tap_;
  std::vector<std::unique_ptr<StreamDecoder>> decoders_;  ///< For each of the tap's sources.
  Form form_;
};

}  // namespace orrery
