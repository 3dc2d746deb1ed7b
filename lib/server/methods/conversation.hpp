#pragma once

#include <functional>
#include <memory>
#include <string>

#include "orrery/methods/feeds.hpp"

namespace orrery {

struct Method;
struct Reply;

/// JSON-RPC with one client, apart from the moving of bytes. Requests are served one at a time and
/// in order, so a script can send several at once.
class Conversation : public std::enable_shared_from_this<Conversation> {
 public:
  /// Past this much unsent output, the client gets no more samples and its requests wait.
  static constexpr std::size_t max_backlog = 512 * 1024;

  Conversation(Supervisor& supervisor, unsigned uid);
  ~Conversation();

  /// Starts on one line. `done` is called, at once or later, when its reply is in the output.
  void serve(std::string_view line, std::function<void()> done);

  /// Adds about `bytes` of waiting samples to the output, if there is room.
  void write_samples(std::size_t bytes);

  /// What is still to be sent.
  [[nodiscard]] std::string& output() { return output_; }

  [[nodiscard]] unsigned uid() const { return uid_; }
  [[nodiscard]] Feeds& feeds() { return feeds_; }
  [[nodiscard]] const Feeds& feeds() const { return feeds_; }

  /// Null unless this client holds the bench.
  [[nodiscard]] const std::shared_ptr<Hold>& hold() const { return hold_; }
  /// No other client holds the bench.
  Hold& take_hold();
  /// Releases the bench, if this client holds it, and then calls `done`.
  void let_go(const decltype(Job::done)& done = [](const auto& /*outcome*/) {});

  /// An error line that answers no request in particular.
  static std::string complaint(std::string_view reason);

 private:
  struct Batch;

  void check_access(const Method& method);
  void serve_batch(const std::shared_ptr<Batch>& batch);
  /// Throws RpcError.
  void serve_request(const std::shared_ptr<Batch>& batch, Json& request);
  void finish_request(const std::shared_ptr<Batch>& batch, const Reply& reply);

  Supervisor& supervisor_;
  unsigned uid_;
  std::vector<Method> methods_;
  Feeds feeds_;
  std::shared_ptr<Hold> hold_;
  std::string output_;
};

}  // namespace orrery
