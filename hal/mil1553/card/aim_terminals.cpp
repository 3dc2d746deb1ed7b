#include "orrery/card/aim_terminals.hpp"

#include <cstdlib>
#include <utility>

#include "orrery/card/aim_controller.hpp"

namespace orrery::mil1553::aim {
namespace {

// Received data is taken from the monitor, so all of it goes to one buffer that nobody reads.
constexpr unsigned sink_header = 1;
constexpr unsigned zeros_header = 2;
constexpr unsigned first_source_header = 3;

constexpr unsigned sink_buffer = Controller::max_batch;
constexpr unsigned zeros_buffer = sink_buffer + 1;
constexpr unsigned first_source_buffer = zeros_buffer + 1;

// With two, a second load could overwrite what a message is still sending.
constexpr unsigned log2_source_depth = 2;
constexpr unsigned source_depth = 1U << log2_source_depth;
constexpr unsigned max_sources = (Channel::buffers - first_source_buffer) / source_depth;
static_assert(max_sources == 185, "as the refusal says");

constexpr unsigned first_buffer_of(unsigned header) {
  return first_source_buffer + (header - first_source_header) * source_depth;
}

constexpr CommandWord mode_command(unsigned address, ModeCode code) {
  return CommandWord::make(address, true, 0, static_cast<unsigned>(code));
}

/// The fault on the lines on which the terminal answers.
const TerminalFault& audible(const TerminalFaults& faults) {
  return faults[faults[0].is_silent ? 1 : 0];
}

AnsweredLines answered_lines(const TerminalFaults& faults) {
  if (faults[0].is_silent == faults[1].is_silent) {
    return AnsweredLines::both;
  }
  return faults[0].is_silent ? AnsweredLines::only_b : AnsweredLines::only_a;
}

Injected injected_by(const TerminalFault& fault) {
  if (fault.extra_words == 0) {
    return fault.has_bad_parity ? Injected::parity : Injected::nothing;
  }
  return fault.extra_words > 0 ? Injected::one_word_more : Injected::one_word_less;
}

AddressKind kind_of(CommandWord command) {
  return static_cast<AddressKind>((command.is_mode_code() ? 2 : 0) +
                                  (command.is_transmit() ? 1 : 0));
}

}  // namespace

Attempt<> can_inject(const TerminalFaults& faults) noexcept {
  if (faults[0].is_garbled || faults[1].is_garbled) {
    return refusal("an AIM card cannot garble a line");
  }
  if (!faults[0].is_silent && !faults[1].is_silent && faults[0] != faults[1]) {
    return refusal("an AIM card makes this fault on both lines or on neither; name no line");
  }
  const auto& fault = audible(faults);
  if (std::abs(fault.extra_words) > 1) {
    return refusal("an AIM card sends only one word too many or too few");
  }
  if (fault.extra_words != 0 && fault.has_bad_parity) {
    return refusal("an AIM card cannot give one terminal both bad parity and a wrong word count");
  }
  if (fault.response != Duration::zero() && !is_settable(fault.response)) {
    return refusal("an AIM card answers after 4 to 63.75 us, in steps of 0.25 us");
  }
  return {};
}

Terminals::Terminals(Channel& channel, const CardSetup& setup)
    : channel_(channel), timing_(setup.timing) {
  define_header(sink_header, sink_buffer, 0);
  define_header(zeros_header, zeros_buffer, 0);
  channel_.write(BufferOwner::terminal, zeros_buffer, {});
  for (unsigned address = 0; address < broadcast_address; ++address) {
    if (const auto& terminal = setup.terminals[address]) {
      terminals_[address].setup = *terminal;
      twins_.at[address] = VirtualTerminal(address, *terminal);
      twins_.present |= 1U << address;
      program(address);
    }
  }
  program(broadcast_address);
}

Attempt<> Terminals::load(unsigned address, unsigned subaddress,
                          std::span<const U16> words) noexcept {
  auto& source = terminals_[address].sources[subaddress];
  if (source.header != 0) {
    source.current = static_cast<U16>((source.current + 1U) % source_depth);
    channel_.write(BufferOwner::terminal, first_buffer_of(source.header) + source.current, words);
    channel_.call(&Library::switch_buffer, 0, BufferOwner::terminal, source.header, 0);
    return channel_.outcome();
  }
  if (sources_ == max_sources) {
    return refusal("a channel of an AIM card has buffers for 185 subaddresses that transmit");
  }
  source.header = static_cast<U16>(first_source_header + sources_++);
  define_header(source.header, first_buffer_of(source.header), log2_source_depth);
  channel_.write(BufferOwner::terminal, first_buffer_of(source.header), words);
  program(subaddress == vector_place ? mode_command(address, ModeCode::transmit_vector)
                                     : CommandWord::make(address, true, subaddress, 1));
  return channel_.outcome();
}

Attempt<> Terminals::set_status(unsigned address, U16 flags, U16 vector) noexcept {
  auto& terminal = terminals_[address];
  if (vector != terminal.vector) {
    if (auto loaded = load(address, vector_place, {&vector, 1}); !loaded) {
      return loaded;
    }
    terminal.vector = vector;
  }
  twins_.at[address].set_status(flags, vector);
  const auto changed = std::exchange(terminal.flags, flags) ^ flags;
  if (changed != 0) {
    channel_.call(&Library::set_status, 0, address, status_of(address));
  }
  if ((changed & status_bit::dynamic_bus_acceptance) != 0) {
    program(mode_command(address, ModeCode::dynamic_bus_control));
  }
  return channel_.outcome();
}

Attempt<> Terminals::set_faults(unsigned address, const TerminalFaults& faults) noexcept {
  if (auto possible = can_inject(faults); !possible) {
    return possible;
  }
  auto& terminal = terminals_[address];
  const auto was = terminal;
  terminal.faults = faults;
  apply_faults(address, was.faults);
  const auto outcome = channel_.outcome();
  if (!outcome) {
    // Not every board can inject errors. The terminal goes on as it was.
    terminal = was;
    program(address);
    return channel_.outcome().and_then([&] { return outcome; });
  }
  twins_.at[address].fault(Line::a) = faults[0];
  twins_.at[address].fault(Line::b) = faults[1];
  return {};
}

void Terminals::apply_faults(unsigned address, const TerminalFaults& before) noexcept {
  const auto& faults = terminals_[address].faults;
  if (answered_lines(faults) != answered_lines(before) ||
      injected_by(audible(faults)) != injected_by(audible(before))) {
    program(address);
  } else if (faults != before) {
    channel_.call(&Library::set_status, 0, address, status_of(address));
    channel_.call(&Library::set_response, 0, address, response_of(address));
    channel_.call(&Library::enable_terminal, 0, address, !audible(faults).is_silent);
  }
}

void Terminals::find_takers(Message& message) noexcept {
  // An error that the card made itself does not keep its terminal from taking the data.
  unsigned own_errors = error_bit::message;
  if (const auto command = message.command(); !command.is_broadcast()) {
    const auto& fault = audible(terminals_[command.address()].faults);
    own_errors |= (fault.has_bad_parity ? error_bit::invalid_word : 0U) |
                  (fault.extra_words != 0 ? error_bit::word_count : 0U) |
                  (fault.response > timing_.timeout ? error_bit::timeout : 0U);
  }
  if ((message.errors & ~own_errors) == 0) {
    overhear(twins_, message);
  }
}

void Terminals::define_header(unsigned header, unsigned first_buffer,
                              unsigned log2_buffers) noexcept {
  HeaderInfo info{};
  channel_.call(&Library::define_terminal_header, 0, header, channel_.buffer_id(first_buffer), 0, 0,
                log2_buffers, log2_buffers > 0 ? BufferMode::host_controlled : BufferMode::cyclic,
                0, 0, 0, 0, &info);
}

void Terminals::program(unsigned address) noexcept {
  auto& terminal = terminals_[address];
  const auto& fault = audible(terminal.faults);
  terminal.has_injected = terminal.has_injected || injected_by(fault) != Injected::nothing;
  // Initialising makes every command illegal, so the terminal keeps quiet until that is mended.
  channel_.call(&Library::init_terminal, 0, address, simulate_terminal,
                answered_lines(terminal.faults), response_of(address), status_of(address));
  channel_.call(&Library::enable_terminal, 0, address, false);
  for (const bool transmit : {false, true}) {
    for (unsigned subaddress = 1; subaddress <= 30; ++subaddress) {
      program(CommandWord::make(address, transmit, subaddress, 1));
    }
    for (unsigned code = 0; code < 32; ++code) {
      program(CommandWord::make(address, transmit, 0, code));
    }
  }
  channel_.call(&Library::enable_terminal, 0, address, !fault.is_silent);
}

void Terminals::program(CommandWord command) noexcept {
  const auto address = command.address();
  const auto& terminal = terminals_[address];
  if (!is_legal(command, terminal.setup)) {
    return;
  }
  const auto& fault = audible(terminal.faults);
  const auto number = command.is_mode_code() ? command.bits & 31U : command.subaddress();
  const bool miscounts = fault.extra_words != 0 && command.data_words() > 0;
  // A terminal cannot make the controller send the wrong count, but it can act as if that had
  // happened: it takes nothing, and does not answer.
  const bool answers = command.is_transmit() || !miscounts;
  const bool offers_control = command == mode_command(address, ModeCode::dynamic_bus_control);
  channel_.call(&Library::define_subaddress, 0, address, number, header_for(command),
                kind_of(command), answers, 0, 0,
                offers_control ? terminal.flags & status_bit::dynamic_bus_acceptance : 0);
  if (terminal.has_injected) {
    const bool applies = fault.has_bad_parity || (miscounts && answers);
    Injection injection{applies ? injected_by(fault) : Injected::nothing};
    channel_.call(&Library::inject, 0, address, number, kind_of(command), &injection);
  }
}

U16 Terminals::header_for(CommandWord command) const noexcept {
  const auto address = command.address();
  const bool is_vector = command == mode_command(address, ModeCode::transmit_vector);
  if (!command.is_transmit() || command == mode_command(address, ModeCode::transmit_last_command)) {
    return sink_header;
  }
  if (command.is_mode_code() && !is_vector) {
    return zeros_header;
  }
  const auto header = terminals_[address].sources[command.subaddress()].header;
  return header != 0 ? header : U16{zeros_header};
}

U16 Terminals::status_of(unsigned address) const noexcept {
  const auto& terminal = terminals_[address];
  const auto flags = terminal.flags & 0x7FFU & ~unsigned{status_bit::dynamic_bus_acceptance};
  return static_cast<U16>(address << 11U | flags |
                          (audible(terminal.faults).is_busy ? status_bit::busy : 0U));
}

float Terminals::response_of(unsigned address) const noexcept {
  const auto response = audible(terminals_[address].faults).response;
  return in_microseconds(response != Duration::zero() ? response : timing_.response);
}

}  // namespace orrery::mil1553::aim
