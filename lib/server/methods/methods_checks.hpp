#pragma once

#include "orrery/methods/hold.hpp"
#include "orrery/methods/methods.hpp"

// The methods with which a test procedure holds the bench, waits and checks.
namespace orrery {

std::vector<Method> stream_check_methods();

/// Refuses a caller that does not hold the bench of the present run.
Hold& hold_of(const Call& call);

/// The handler of a method that may wait.
template <Hold::Body body>
void on_the_bench(Call& call) {
  hold_of(call).serve(call, body);
}

/// " within 1s"
std::string span_words(const Call& call, const char* key);

/// Adds a condition that asks nothing of that port's value but that it is as fresh as `fresh` says.
checks::Condition& add_port(Hold& hold, checks::CursorWait& wait, const Call& call,
                            const std::string& name, const std::string& fresh);

}  // namespace orrery
