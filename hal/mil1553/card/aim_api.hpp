#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "orrery/card/aim_options.hpp"

// As much of the binary interface of AIM's libaim_mil.so.24 as the back end uses. Nothing links
// against these functions: they give the types of what is found at run time.
namespace orrery::mil1553::aim {

using Status = std::int32_t;  ///< Zero is success.
using Handle = std::uint32_t;
using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;

enum class BufferOwner : U8 { controller = 1, terminal = 2 };
enum class BufferMode : U8 { cyclic = 0, host_controlled = 2 };
enum class AnsweredLines : U8 { both, only_a, only_b };
enum class AddressKind : U8 { receive, transmit, receive_mode_code, transmit_mode_code };
enum class Injected : U8 { nothing = 0, parity = 3, one_word_more = 7, one_word_less = 8 };
enum class TransferKind : U8 { bc_to_rt, rt_to_bc, rt_to_rt };
enum class Instruction : U16 { transfer = 1, wait = 3 };

inline constexpr U8 reset_all_but_buffers = 2;
inline constexpr U8 simulate_terminal = 1;
inline constexpr U8 retry_once_on_other_line = 1;
inline constexpr U8 start_at_once = 1;
inline constexpr U8 controller_halted = 1;
inline constexpr U8 controller_busy = 2;
inline constexpr U8 capture_continuously = 2;
inline constexpr U32 start_queue = 0;
inline constexpr U32 stop_queue = 1;
inline constexpr U32 flush_queue = 3;
inline constexpr U32 queue_trouble = 0xFFFF;  ///< Overflows and buffer errors, in its status.

/// An entry of the monitor has its kind in bits 31-28. Bit 2 of a word's kind means line B.
namespace entry {
inline constexpr U32 error = 1;      ///< 15-0: error_flag.
inline constexpr U32 time_low = 2;   ///< 25-20: second, 19-0: microsecond.
inline constexpr U32 time_high = 3;  ///< 19-11: day, 10-6: hour, 5-0: minute. It opens a message.
inline constexpr U32 command = 8;    ///< 24-16: the gap before it in 0.25 us, 15-0: the word.
inline constexpr U32 second_command = 9;
inline constexpr U32 data = 10;
inline constexpr U32 status = 11;
inline constexpr U32 on_line_b = 4;
}  // namespace entry

namespace error_flag {
inline constexpr U32 no_response = 0x0001;
inline constexpr U32 parity = 0x0010;
inline constexpr U32 invalid_word = 0x001E;  ///< Manchester code, bit count or parity.
inline constexpr U32 sync = 0x0020;
inline constexpr U32 format = 0x46C0;  ///< A gap, the wrong address, the wrong line or both lines.
inline constexpr U32 status_exception = 0x0800;  ///< A status word has a flag set: no error.
inline constexpr U32 too_many_words = 0x1000;
inline constexpr U32 too_few_words = 0x2000;
inline constexpr U32 any = 0x8000;
}  // namespace error_flag

struct OpenRequest {
  U32 board;
  U32 stream;
  std::array<char, 28> server;
};

struct ResetInfo {
  std::array<U32, 3> unused;
};

struct HeaderInfo {
  std::array<U32, 6> unused;
};

struct IrigTime {
  U32 day;
  U32 hour;
  U32 minute;
  U32 second;
  U32 microsecond;
};

struct Injection {
  Injected kind;
  std::array<U8, 3> unused;
  U32 position;  ///< Zero is the status word.
};

struct TransferDefinition {
  U16 id;
  U16 header;
  TransferKind kind;
  U8 line;
  U8 transmit_address;
  U8 receive_address;
  U8 transmit_subaddress;
  U8 receive_subaddress;
  U8 count;
  U8 interrupt;
  U8 halt;
  U8 retry;
  U8 reserved;
  U8 service_request;
  U8 expected_response;
  U8 gap_mode;  ///< With zero, `gap` runs from this transfer's start to the next one's.
  U16 status_mask;
  Injection injection;
  U16 gap;  ///< In us.
};

struct MinorFrame {
  static constexpr std::size_t capacity = 128;

  U8 id;
  U8 size;
  std::array<Instruction, capacity> instructions;
  std::array<U16, capacity> operands;  ///< A transfer's id, or a wait in 0.25 us.
};

struct MajorFrame {
  U16 size;
  U16 padding;
  std::array<U8, 512> frames;
};

struct ControllerStatus {
  U8 state;
  std::array<U32, 4> unused;
};

struct CaptureSetup {
  U8 mode;
  std::array<U32, 2> unused;
};

struct QueueRead {
  U32 queue;
  void* buffer;
  U32 bytes;
};

struct QueueStatus {
  U32 flags;
  U32 bytes_read;
  U32 bytes_left;
  std::uint64_t bytes_ever_read;
};

static_assert(sizeof(OpenRequest) == 36 && sizeof(Injection) == 8 && sizeof(MinorFrame) == 514 &&
              sizeof(MajorFrame) == 516 && sizeof(ControllerStatus) == 20 &&
              sizeof(CaptureSetup) == 12 && sizeof(QueueStatus) == 24);
static_assert(sizeof(TransferDefinition) == 32 && offsetof(TransferDefinition, injection) == 20);

// The U8 after a handle is a relic, and is zero.
// NOLINTBEGIN(readability-identifier-naming): the names are AIM's.
extern "C" {
Status ApiInit();  ///< Gives the number of boards.
Status ApiExit();
Status ApiOpenEx(OpenRequest* request, Handle* handle);
Status ApiClose(Handle);
const char* ApiGetErrorMessage(Status status);
Status ApiCmdReset(Handle, U8, U8 extent, ResetInfo* info);
Status ApiCmdCalCplCon(Handle, U8, U8 line_from_one, Coupling coupling);
Status ApiCmdDefRespTout(Handle, U8, float microseconds);
Status ApiCmdGetIrigTime(Handle, IrigTime* time);

Status ApiCmdBufDef(Handle, U8, BufferOwner owner, U16 header, U16 buffer, U8 size, U16* words,
                    U16* written_buffer, U32* written_address);
Status ApiCmdBufHostControl(Handle, U8, BufferOwner owner, U16 id, U32 reserved);

Status ApiCmdRTIni(Handle, U8, U8 address, U8 role, AnsweredLines lines, float response_us,
                   U16 status);
Status ApiCmdRTEnaDis(Handle, U8, U8 address, U8 is_enabled);
Status ApiCmdRTRespTime(Handle, U8, U8 address, float response_us);
Status ApiCmdRTNXW(Handle, U8, U8 address, U16 status);
Status ApiCmdRTBHDef(Handle, U8, U16 header, U16 buffer, U16, U16, U8 log2_buffers, BufferMode mode,
                     U8, U8, U8, U8, HeaderInfo* info);
Status ApiCmdRTSACon(Handle, U8, U8 address, U8 number, U16 header, AddressKind kind, U8 is_enabled,
                     U8, U8 mask_mode, U16 status_mask);
Status ApiCmdRTSAConErr(Handle, U8, U8 address, U8 number, AddressKind kind, Injection* injection);
Status ApiCmdRTStart(Handle, U8);
Status ApiCmdRTHalt(Handle, U8);

Status ApiCmdBCIni(Handle, U8, U8 retry, U8 service_request, U8 line_mode, U8 first_line);
Status ApiCmdBCBHDef(Handle, U8, U16 header, U16 buffer, U16, U16, U8 log2_buffers, BufferMode mode,
                     U8, U8, U8, U8, HeaderInfo* info);
Status ApiCmdBCXferDef(Handle, U8, TransferDefinition* transfer, U32* address);
Status ApiCmdBCFrameDef(Handle, U8, MinorFrame* frame);
Status ApiCmdBCMFrameDefEx(Handle, U8, MajorFrame* frame);
Status ApiCmdBCStart(Handle, U8, U8 mode, U32 repeats, float minor_frame_ms, U32 start,
                     U32* major_address, U32* minor_addresses);
Status ApiCmdBCHalt(Handle, U8);
Status ApiCmdBCStatusRead(Handle, U8, ControllerStatus* status);

Status ApiCmdBMIni(Handle, U8);
Status ApiCmdBMCapMode(Handle, U8, CaptureSetup* setup);
Status ApiCmdBMStart(Handle, U8);
Status ApiCmdBMHalt(Handle, U8);
Status ApiCmdDataQueueOpen(Handle, U32 queue, U32* size);
Status ApiCmdDataQueueControl(Handle, U32 queue, U32 action);
Status ApiCmdDataQueueRead(Handle, QueueRead* request, QueueStatus* status);
Status ApiCmdDataQueueClose(Handle, U32 queue);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace orrery::mil1553::aim
