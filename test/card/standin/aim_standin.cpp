// A stand-in for AIM's library, with a virtual bus behind each of its boards' two channels. It is
// written from AIM's manuals, and refuses calls that are out of order or out of range.
//
//     card: {type: aim, library: BUILD/test/card/libaim_standin.so}
//
// AIM_STANDIN_BOARDS      How many boards it finds; 1 by default.
// AIM_STANDIN_TERMINALS   The terminals at the other end of the wire. "5 6.2=4120,0000" is two, of
//                         which RT 6 transmits those words from subaddress 2.
// AIM_STANDIN_CONTROLLER  The commands, with their data, that a controller at the other end sends
//                         every 10 ms, with a retry on line B: "2822=3dcc,cccd 2c42".
// AIM_STANDIN_FAIL        The name of a function that fails, or "overflow" for the monitor's queue.
// AIM_STANDIN_CLOCK       If it is set, time passes only in StandinElapse().
// AIM_STANDIN_LOG         A file that gets a line for each of these:
//                           open, close, couple isolated|transformer|direct|network|loop (per
//                           line), start terminals, halt terminals, start controller, halt
//                           controller, transmit A 2822 3dcc cccd 2800 (the card drove some of it
//                           on the wire), misuse FUNCTION

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "standin_channel.hpp"

namespace orrery::mil1553::aim {
namespace {

constexpr Status misuse = 1;
constexpr Status broken = 2;
constexpr Status no_such_stream = 3;

std::string_view setting(const char* variable) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets it now.
  return text != nullptr ? text : "";
}

struct Standin {
  std::recursive_mutex mutex;
  bool is_in_call = false;
  bool is_initialised = false;
  // Just before midnight, so that every field of a time tag carries.
  SimTime manual_time{std::chrono::hours(48) - std::chrono::microseconds(100)};
  std::vector<StandinBuffer> buffers;
  std::map<Handle, StandinChannel> channels;
  void (*interrupt)(void*) = nullptr;
  void* interrupt_context = nullptr;

  [[nodiscard]] SimTime now() const {
    const auto wall = std::chrono::steady_clock::now().time_since_epoch();
    return setting("AIM_STANDIN_CLOCK").empty()
               ? SimTime(std::chrono::floor<std::chrono::microseconds>(wall))
               : manual_time;
  }
};

Standin& standin() {
  static Standin one;
  return one;
}

Status misused(const char* function) {
  standin_log(std::string("misuse ") + function);
  return misuse;
}

/// Brings a channel up to date, and has `act` work on it and say whether the call was proper.
template <class Act>
Status on_channel(const char* function, Handle handle, Act act) {
  auto& board = standin();
  const std::lock_guard lock(board.mutex);
  const auto found = board.channels.find(handle);
  if (found == board.channels.end() || board.is_in_call ||
      (!found->second.is_reset && std::string_view(function) != "ApiCmdReset")) {
    return misused(function);
  }
  if (setting("AIM_STANDIN_FAIL") == function) {
    return broken;
  }
  board.is_in_call = true;
  if (auto* interrupt = std::exchange(board.interrupt, nullptr)) {
    interrupt(board.interrupt_context);
  }
  found->second.run_until(board.now());
  const bool is_proper = act(found->second);
  board.is_in_call = false;
  return is_proper ? 0 : misused(function);
}

template <class Act>
Status on_terminal(const char* function, Handle handle, U8 address, Act act) {
  return on_channel(function, handle, [&](StandinChannel& channel) {
    return channel.terminals.contains(address) && act(channel.terminals.at(address), channel);
  });
}

template <class Act>
Status on_idle_controller(const char* function, Handle handle, Act act) {
  return on_channel(function, handle, [&](StandinChannel& channel) {
    return channel.has_controller && !channel.is_controller_busy(standin().now()) && act(channel);
  });
}

Status monitor_step(const char* function, Handle handle, int step, bool is_proper = true) {
  return on_channel(function, handle, [&](StandinChannel& channel) {
    return is_proper && ++channel.monitor_steps == step;
  });
}

bool set_time(Duration& time, float microseconds) {
  time = Duration(std::lround(microseconds * 1000));
  return microseconds >= 4 && microseconds <= 63.75F && time.count() % 250 == 0;
}

bool define(std::array<StandinChannel::Header, 512>& headers, U16 id, U16 buffer, U8 log2_depth) {
  const auto depth = static_cast<U16>(1U << log2_depth);
  if (id == 0 || id >= headers.size() || buffer == 0 ||
      std::size_t{buffer} + depth > standin().buffers.size()) {
    return false;
  }
  headers[id] = {buffer, depth, 0};
  return true;
}

/// Whether a terminal could be sending from this buffer right now.
bool is_live(const StandinChannel& channel, U16 buffer) {
  for (const auto& [address, terminal] : channel.terminals) {
    for (const auto& subaddress : terminal.subaddresses[1]) {
      const auto& header = channel.terminal_headers[subaddress.header];
      if (header.buffer + header.current == buffer) {
        return channel.are_terminals_started;
      }
    }
  }
  return false;
}

bool logged(const std::string& line) {
  standin_log(line);
  return true;
}

U32 queue_of(Handle handle) {
  return handle % 16 - 1;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-named-parameter): the interface is AIM's.
extern "C" {

void StandinElapse(std::int64_t nanoseconds) {
  standin().manual_time += Duration(nanoseconds);
}

/// Has `handler` run inside the next call, as a signal's would.
void StandinInterrupt(void (*handler)(void*), void* context) {
  standin().interrupt = handler;
  standin().interrupt_context = context;
}

Status ApiInit() {
  if (std::exchange(standin().is_initialised, true)) {
    return -misused(__func__);
  }
  StandinBuffer garbage;
  garbage.fill(0xDEAD);
  standin().buffers.assign(4096, garbage);
  const auto boards = setting("AIM_STANDIN_BOARDS");
  return boards.empty() ? 1 : std::stoi(std::string(boards));
}

Status ApiExit() {
  return std::exchange(standin().is_initialised, false) && standin().channels.empty()
             ? 0
             : misused(__func__);
}

const char* ApiGetErrorMessage(Status status) {
  return std::array{"ok", "misuse", "the board does not answer", "no such stream"}.at(status);
}

Status ApiOpenEx(OpenRequest* request, Handle* handle) {
  auto& board = standin();
  const std::lock_guard lock(board.mutex);
  if (!board.is_initialised || std::string_view(request->server.data()) != "local") {
    return misused(__func__);
  }
  *handle = request->board * 16 + request->stream;
  if (request->stream < 1 || request->stream > 2 ||
      !board.channels.try_emplace(*handle, board.buffers, board.now()).second) {
    return no_such_stream;
  }
  standin_log("open");
  return 0;
}

Status ApiClose(Handle handle) {
  const std::lock_guard lock(standin().mutex);
  standin_log("close");
  return standin().channels.erase(handle) == 1 ? 0 : misused(__func__);
}

Status ApiCmdReset(Handle handle, U8, U8 extent, ResetInfo*) {
  // A whole reset would clear the other channel's buffers.
  return on_channel(__func__, handle,
                    [&](auto& channel) { return channel.is_reset = extent == 2; });
}

Status ApiCmdCalCplCon(Handle handle, U8, U8 line_from_one, Coupling coupling) {
  constexpr std::array names{"isolated", "transformer", "direct", "network", "loop"};
  return on_channel(__func__, handle, [&](auto& channel) {
    channel.couplings.at(line_from_one - 1U) = coupling;
    return logged(std::string("couple ") + names.at(static_cast<std::size_t>(coupling)));
  });
}

Status ApiCmdDefRespTout(Handle handle, U8, float microseconds) {
  return on_channel(__func__, handle,
                    [&](auto& channel) { return set_time(channel.timing.timeout, microseconds); });
}

Status ApiCmdGetIrigTime(Handle handle, IrigTime* time) {
  return on_channel(__func__, handle, [&](auto&) {
    *time = irig_time_of(standin().now());
    return true;
  });
}

Status ApiCmdBufDef(Handle handle, U8, BufferOwner owner, U16 header, U16 buffer, U8 size,
                    U16* words, U16*, U32*) {
  return on_channel(__func__, handle, [&](auto& channel) {
    if (header != 0 || buffer == 0 || buffer >= standin().buffers.size() || size < 1 || size > 32) {
      return false;
    }
    std::copy_n(words, size, standin().buffers[buffer].begin());
    return owner == BufferOwner::controller ? !channel.is_controller_busy(standin().now())
                                            : !is_live(channel, buffer);
  });
}

Status ApiCmdBufHostControl(Handle handle, U8, BufferOwner owner, U16 id, U32) {
  return on_channel(__func__, handle, [&](auto& channel) {
    auto& header = channel.terminal_headers.at(id);
    header.current = static_cast<U16>((header.current + 1) % header.depth);
    return owner == BufferOwner::terminal && header.depth > 1;
  });
}

Status ApiCmdRTIni(Handle handle, U8, U8 address, U8 role, AnsweredLines lines, float response_us,
                   U16 status) {
  return on_channel(__func__, handle, [&](auto& channel) {
    auto& terminal = channel.terminals[address];
    terminal = {.is_enabled = role == 1, .lines = lines, .status = status};
    return status >> 11U == address && set_time(terminal.response, response_us);
  });
}

Status ApiCmdRTEnaDis(Handle handle, U8, U8 address, U8 is_enabled) {
  return on_terminal(__func__, handle, address, [&](auto& terminal, auto&) {
    terminal.is_enabled = is_enabled == 1;
    return is_enabled <= 1;
  });
}

Status ApiCmdRTRespTime(Handle handle, U8, U8 address, float response_us) {
  return on_terminal(__func__, handle, address, [&](auto& terminal, auto&) {
    return set_time(terminal.response, response_us);
  });
}

Status ApiCmdRTNXW(Handle handle, U8, U8 address, U16 status) {
  return on_terminal(__func__, handle, address, [&](auto& terminal, auto&) {
    return (terminal.status = status) >> 11U == address;
  });
}

Status ApiCmdRTBHDef(Handle handle, U8, U16 header, U16 buffer, U16, U16, U8 log2_buffers,
                     BufferMode mode, U8, U8, U8, U8, HeaderInfo*) {
  return on_channel(__func__, handle, [&](auto& channel) {
    return (log2_buffers == 0 || mode == BufferMode::host_controlled) &&
           define(channel.terminal_headers, header, buffer, log2_buffers);
  });
}

Status ApiCmdRTSACon(Handle handle, U8, U8 address, U8 number, U16 header, AddressKind kind,
                     U8 is_enabled, U8, U8 mask_mode, U16 status_mask) {
  return on_terminal(__func__, handle, address, [&](auto& terminal, auto& channel) {
    auto& subaddress = terminal.subaddresses.at(static_cast<std::size_t>(kind)).at(number);
    subaddress = {is_enabled == 1, header, status_mask, subaddress.injected};
    return mask_mode == 0 && channel.terminal_headers.at(header).buffer != 0 &&
           (kind >= AddressKind::receive_mode_code || number % 31 != 0);
  });
}

Status ApiCmdRTSAConErr(Handle handle, U8, U8 address, U8 number, AddressKind kind,
                        Injection* injection) {
  return on_terminal(__func__, handle, address, [&](auto& terminal, auto&) {
    terminal.subaddresses.at(static_cast<std::size_t>(kind)).at(number).injected = injection->kind;
    return injection->position == 0;
  });
}

Status ApiCmdRTStart(Handle handle, U8) {
  return on_channel(__func__, handle, [](auto& channel) {
    return !channel.terminals.empty() && !std::exchange(channel.are_terminals_started, true) &&
           logged("start terminals");
  });
}

Status ApiCmdRTHalt(Handle handle, U8) {
  return on_channel(__func__, handle, [](auto& channel) {
    channel.are_terminals_started = false;
    return logged("halt terminals");
  });
}

Status ApiCmdBCIni(Handle handle, U8, U8 retry, U8, U8, U8) {
  return on_channel(__func__, handle, [&](auto& channel) {
    channel.may_retry = retry == 1;
    return channel.has_controller = retry <= 1;
  });
}

Status ApiCmdBCBHDef(Handle handle, U8, U16 header, U16 buffer, U16, U16, U8 log2_buffers,
                     BufferMode, U8, U8, U8, U8, HeaderInfo*) {
  return on_idle_controller(__func__, handle, [&](auto& channel) {
    return define(channel.controller_headers, header, buffer, log2_buffers);
  });
}

Status ApiCmdBCXferDef(Handle handle, U8, TransferDefinition* transfer, U32*) {
  return on_idle_controller(__func__, handle, [&](auto& channel) {
    channel.transfers[transfer->id] = *transfer;
    return transfer->id >= 1 && transfer->id <= 511 && transfer->count <= 31 &&
           transfer->gap_mode == 0 && transfer->gap <= 16'383 &&
           channel.controller_headers.at(transfer->header).buffer != 0;
  });
}

Status ApiCmdBCFrameDef(Handle handle, U8, MinorFrame* frame) {
  return on_idle_controller(__func__, handle, [&](auto& channel) {
    channel.minor_frames[frame->id] = *frame;
    return frame->id >= 1 && frame->id <= 64 && frame->size >= 1 && frame->size <= 128;
  });
}

Status ApiCmdBCMFrameDefEx(Handle handle, U8, MajorFrame* frame) {
  return on_idle_controller(__func__, handle, [&](auto& channel) {
    channel.major_frame.assign(frame->frames.begin(), frame->frames.begin() + frame->size);
    return std::ranges::all_of(channel.major_frame,
                               [&](U8 id) { return channel.minor_frames.contains(id); });
  });
}

Status ApiCmdBCStart(Handle handle, U8, U8 mode, U32 repeats, float minor_frame_ms, U32, U32*,
                     U32*) {
  return on_idle_controller(__func__, handle, [&](auto& channel) {
    channel.start_controller(standin().now());
    return mode == 1 && repeats == 1 && minor_frame_ms >= 0.001F && !channel.major_frame.empty() &&
           logged("start controller");
  });
}

Status ApiCmdBCHalt(Handle handle, U8) {
  return on_channel(__func__, handle, [](auto& channel) {
    channel.halt_controller();
    return channel.has_controller && logged("halt controller");
  });
}

Status ApiCmdBCStatusRead(Handle handle, U8, ControllerStatus* status) {
  return on_channel(__func__, handle, [&](auto& channel) {
    status->state =
        channel.is_controller_busy(standin().now()) ? controller_busy : controller_halted;
    return channel.has_controller;
  });
}

Status ApiCmdBMIni(Handle handle, U8) {
  return monitor_step(__func__, handle, 1);
}

Status ApiCmdBMCapMode(Handle handle, U8, CaptureSetup* setup) {
  return monitor_step(__func__, handle, 2, setup->mode == 2);
}

Status ApiCmdBMStart(Handle handle, U8) {
  return monitor_step(__func__, handle, 3);
}

Status ApiCmdDataQueueOpen(Handle handle, U32 queue, U32*) {
  return monitor_step(__func__, handle, 4, queue == queue_of(handle));
}

Status ApiCmdDataQueueControl(Handle handle, U32 queue, U32 action) {
  if (action == 0) {
    return monitor_step(__func__, handle, 5, queue == queue_of(handle));
  }
  return on_channel(__func__, handle, [&](auto& channel) {
    channel.flushed_at = standin().now();
    channel.is_queue_stopped = action == 1;
    return queue == queue_of(handle) && (action == 1 || action == 3);
  });
}

Status ApiCmdDataQueueRead(Handle handle, QueueRead* request, QueueStatus* status) {
  return on_channel(__func__, handle, [&](auto& channel) {
    const auto entries = channel.take_entries(channel.flushed_at, request->bytes / sizeof(U32));
    std::ranges::copy(entries, static_cast<U32*>(request->buffer));
    *status = {.flags = setting("AIM_STANDIN_FAIL") == "overflow" ? 0x8000'0001 : 0x8000'0000,
               .bytes_read = static_cast<U32>(entries.size() * sizeof(U32))};
    return channel.monitor_steps == 5 && request->queue == queue_of(handle);
  });
}

Status ApiCmdBMHalt(Handle handle, U8) {
  return on_channel(__func__, handle, [](auto& channel) {
    channel.monitor_steps = 0;
    return true;
  });
}

Status ApiCmdDataQueueClose(Handle handle, U32 queue) {
  return on_channel(__func__, handle, [&](auto& channel) {
    return queue == queue_of(handle) && channel.is_queue_stopped;
  });
}
}
// NOLINTEND(readability-identifier-naming,readability-named-parameter)

}  // namespace orrery::mil1553::aim
