#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <tl/expected.hpp>

namespace orrery {

/// Who has to act on an error. The values are the programs' exit statuses.
enum class Blame {
  run = 1,    ///< The simulation failed.
  input = 2,  ///< A file, a flag or a request is wrong.
  host = 3,   ///< The host or the bench cannot do it.
};

/// Something that a user can cause. The message says what is wrong and how to mend it.
struct Error {
  std::string message;
  Blame blame = Blame::input;
};

template <class T = void>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> failure(std::string message, Blame blame = Blame::input) {
  return tl::unexpected<Error>(Error{std::move(message), blame});
}

inline tl::unexpected<Error> failure(Error error) {
  return tl::unexpected<Error>(std::move(error));
}

/// A result for the scheduler thread, which may not allocate: its error is a string literal.
template <class T = void>
using Attempt = tl::expected<T, std::string_view>;

inline tl::unexpected<std::string_view> refusal(std::string_view literal) {
  return tl::unexpected<std::string_view>(literal);
}

/// For small programs that have nothing better to do with an error than to end.
template <class T>
T or_throw(Result<T> result) {
  if (!result) {
    throw std::runtime_error(result.error().message);
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

}  // namespace orrery
