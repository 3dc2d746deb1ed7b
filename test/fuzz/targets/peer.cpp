// A frame from another simulator.

#include "fuzz/targets/target.hpp"
#include "orrery/peer/handshake.hpp"

namespace orrery::fuzz {
namespace {

using peer::FrameKind;
using peer::FrameWriter;

peer::Terms some_terms() {
  return {.step = std::chrono::milliseconds(10),
          .signals = {{"speed", ValueType::real, "rpm"},
                      {"count", ValueType::integer, ""},
                      {"is_on", ValueType::boolean, ""},
                      {"mode", ValueType::text, ""}}};
}

void deliver_a_frame(std::string& stream, peer::Handshake& end) {
  if (const auto header = peer::read_header(stream)) {
    end.receive(stream.substr(0, peer::header_size));
    if (header->length > 0) {
      end.receive(stream.substr(peer::header_size, header->length));
    }
    stream.erase(0, peer::header_size + header->length);
  }
}

/// Takes an honest handshake as far as the frame's kind, and then gives it the frame.
void interrupt_handshake(FrameKind kind, std::string frame) {
  const peer::Proposal ours{true, "", some_terms(), some_terms().signals};
  const peer::Proposal theirs{false, "", some_terms(), {}};
  peer::Handshake us(ours, {});
  peer::Handshake them(theirs, {});
  std::string to_us;
  std::string to_them;
  while (us.state() == peer::Handshake::State::under_way) {
    to_us += them.take_output();
    to_them += us.take_output();
    if (const auto header = peer::read_header(to_us); header && header->kind == kind) {
      break;
    }
    deliver_a_frame(to_us, us);
    deliver_a_frame(to_them, them);
  }
  deliver_a_frame(frame, us);
  require(us.state() == peer::Handshake::State::under_way ||
              us.cause().empty() == (us.state() == peer::Handshake::State::agreed),
          "a handshake ends with a cause if it failed, and only then");
}

bool read_peer_frame(std::string_view bytes) {
  const auto frame = peer::read_frame(bytes);
  if (!frame) {
    return false;
  }
  interrupt_handshake(frame->kind, std::string(bytes));
  peer::PayloadReader reader(frame->payload);
  std::string again;
  if (frame->kind == FrameKind::terms) {
    const auto terms = peer::read_terms(frame->payload);
    if (!terms || terms->version != peer::protocol_version) {
      return false;
    }
    peer::write_terms(*terms, again);
  } else if (frame->kind == FrameKind::tick) {
    FrameWriter writer(again, frame->kind);
    writer.stamp(reader.stamp());
    for (const auto& signal : some_terms().signals) {
      writer.value(reader.value(signal.type));
    }
  } else if (frame->kind == FrameKind::goodbye) {
    reader.goodbye();
    return reader.fitted();  // Its reason may have been cut.
  }
  const bool is_sound = frame->kind == FrameKind::terms || reader.fitted();
  require(!is_sound || again.empty() || again == bytes, "a sound frame is written as it was read");
  return is_sound;
}

Inputs peer_seeds() {
  Inputs frames(3);
  peer::write_terms(some_terms(), frames[0]);
  FrameWriter(frames[1], FrameKind::tick)
      .stamp({.tick = 3, .chain_step = some_terms().step})
      .value(1.5)
      .value(std::int64_t{7})
      .value(true)
      .value(FixedText("safe"));
  FrameWriter(frames[2], FrameKind::goodbye).goodbye({.reason = FixedText("done")});
  return frames;
}

}  // namespace

Target peer_target() {
  return {"peer", read_peer_frame, peer_seeds};
}

}  // namespace orrery::fuzz
