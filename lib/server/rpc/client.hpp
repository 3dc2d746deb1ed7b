#pragma once

#include <chrono>
#include <filesystem>
#include <string>

#include "orrery/rpc/rpc_error.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// A blocking client of the control socket.
class Client {
 public:
  static Result<Client> connect(const std::filesystem::path& socket);

  /// Notifications that come before the reply are passed over. A lost connection is `host_unfit`.
  Answer call(std::string_view method, const Json& params = Json::object());

  /// The next document that the daemon sends.
  Answer receive();

  /// The two halves of call(), for a caller that will not wait for ever.
  void request(std::string_view method, const Json& params);
  Answer reply();

  /// Whether receive() would return at once. Waits while bytes come within `patience`.
  bool await(std::chrono::milliseconds patience);

 private:
  explicit Client(Descriptor socket) : socket_(std::move(socket)) {}

  Descriptor socket_;
  std::string input_;
  bool is_closed_ = false;
};

}  // namespace orrery
