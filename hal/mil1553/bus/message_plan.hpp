#pragma once

#include "orrery/bus/message_layout.hpp"

namespace orrery::mil1553 {

/// The transfer that a line of a frame table stands for, still without its data.
Checked<Transfer> make_transfer(const MessagePlan& message, const BusPlan& plan,
                                const MessageLayout& layout);

/// One line for each message that is mapped.
std::vector<MessagePlan> messages_for(const MessageLayout& layout);

}  // namespace orrery::mil1553
