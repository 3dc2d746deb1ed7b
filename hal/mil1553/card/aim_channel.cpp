#include "orrery/card/aim_channel.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "orrery/mil1553/words.hpp"

namespace orrery::mil1553::aim {

Result<std::unique_ptr<Channel>> Channel::open(const Options& options) {
  const auto library = Library::load(options.library);
  if (!library) {
    return failure(library.error());
  }
  if (options.board >= (*library)->boards()) {
    return failure(fmt::format("there is no AIM board {}: this host has {}, counted from 0",
                               options.board, (*library)->boards()),
                   Blame::host);
  }
  OpenRequest request{options.board, options.channel, {"local"}};
  Handle handle = 0;
  if (const auto status = (*library)->open.call(&request, &handle); status != 0) {
    return failure(
        fmt::format("cannot open channel {} of AIM board {}: {}; check that the board has that "
                    "channel, counted from 1, and that nothing else is using it",
                    options.channel, options.board, printable((*library)->explain(status))),
        Blame::host);
  }
  return std::make_unique<Channel>(*library, handle, options.channel);
}

Channel::~Channel() {
  has_failed_ = false;
  couple(Coupling::isolated);
  library_->close.call(handle_);
}

void Channel::couple(Coupling coupling) noexcept {
  call(&Library::couple, 0, 1, coupling);
  call(&Library::couple, 0, 2, coupling);
}

void Channel::write(BufferOwner owner, unsigned index, std::span<const U16> words) noexcept {
  std::array<U16, max_data_words> whole{};
  std::ranges::copy(words, whole.begin());
  U16 written = 0;
  U32 address = 0;
  call(&Library::write_buffer, 0, owner, 0, buffer_id(index), whole.size(), whole.data(), &written,
       &address);
}

Attempt<> Channel::outcome() noexcept {
  return std::exchange(has_failed_, false) ? refusal(failure_.view()) : Attempt<>();
}

void Channel::note(const char* function, Status status) noexcept {
  if (status != 0) {
    has_failed_ = true;
    failure_ = FixedText("the AIM card failed in ");
    failure_.append(function).append(": ").append(library_->explain(status));
  }
}

}  // namespace orrery::mil1553::aim
