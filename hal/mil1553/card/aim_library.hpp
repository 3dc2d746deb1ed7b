#pragma once

#include <memory>
#include <string>

#include "orrery/card/aim_api.hpp"
#include "orrery/card/driver_library.hpp"

namespace orrery::mil1553::aim {

template <class Signature>
struct Function {
  const char* name;
  Signature* call;
};

/// AIM's library, between ApiInit and ApiExit. All channels of a process share one.
class Library {
  // The functions below are initialised from these.
  DriverLibrary file_;
  const char* missing_ = nullptr;
  Status boards_ = 0;

  template <class Signature>
  Function<Signature> find(const char* name) {
    void* address = file_.symbol(name);
    missing_ = address == nullptr ? name : missing_;
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-reinterpret-cast): as dlsym requires.
    return {name, reinterpret_cast<Signature*>(address)};
  }

 public:
  static Result<std::shared_ptr<const Library>> load(const std::string& name);

  explicit Library(DriverLibrary file) : file_(file) {}
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  [[nodiscard]] unsigned boards() const { return static_cast<unsigned>(boards_); }

  /// What a status means. Never null.
  [[nodiscard]] const char* explain(Status status) const noexcept;

// The name gives both the type and the symbol.
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared.
#define ORRERY_AIM_FUNCTION(member, name) \
  Function<decltype(name)> member = find<decltype(name)>(#name)
  // NOLINTEND(bugprone-macro-parentheses)
  ORRERY_AIM_FUNCTION(init, ApiInit);
  ORRERY_AIM_FUNCTION(exit, ApiExit);
  ORRERY_AIM_FUNCTION(open, ApiOpenEx);
  ORRERY_AIM_FUNCTION(close, ApiClose);
  ORRERY_AIM_FUNCTION(error_message, ApiGetErrorMessage);
  ORRERY_AIM_FUNCTION(reset, ApiCmdReset);
  ORRERY_AIM_FUNCTION(couple, ApiCmdCalCplCon);
  ORRERY_AIM_FUNCTION(set_timeout, ApiCmdDefRespTout);
  ORRERY_AIM_FUNCTION(read_time, ApiCmdGetIrigTime);
  ORRERY_AIM_FUNCTION(write_buffer, ApiCmdBufDef);
  ORRERY_AIM_FUNCTION(switch_buffer, ApiCmdBufHostControl);
  ORRERY_AIM_FUNCTION(init_terminal, ApiCmdRTIni);
  ORRERY_AIM_FUNCTION(enable_terminal, ApiCmdRTEnaDis);
  ORRERY_AIM_FUNCTION(set_response, ApiCmdRTRespTime);
  ORRERY_AIM_FUNCTION(set_status, ApiCmdRTNXW);
  ORRERY_AIM_FUNCTION(define_terminal_header, ApiCmdRTBHDef);
  ORRERY_AIM_FUNCTION(define_subaddress, ApiCmdRTSACon);
  ORRERY_AIM_FUNCTION(inject, ApiCmdRTSAConErr);
  ORRERY_AIM_FUNCTION(start_terminals, ApiCmdRTStart);
  ORRERY_AIM_FUNCTION(halt_terminals, ApiCmdRTHalt);
  ORRERY_AIM_FUNCTION(init_controller, ApiCmdBCIni);
  ORRERY_AIM_FUNCTION(define_controller_header, ApiCmdBCBHDef);
  ORRERY_AIM_FUNCTION(define_transfer, ApiCmdBCXferDef);
  ORRERY_AIM_FUNCTION(define_minor_frame, ApiCmdBCFrameDef);
  ORRERY_AIM_FUNCTION(define_major_frame, ApiCmdBCMFrameDefEx);
  ORRERY_AIM_FUNCTION(start_controller, ApiCmdBCStart);
  ORRERY_AIM_FUNCTION(halt_controller, ApiCmdBCHalt);
  ORRERY_AIM_FUNCTION(read_controller, ApiCmdBCStatusRead);
  ORRERY_AIM_FUNCTION(init_monitor, ApiCmdBMIni);
  ORRERY_AIM_FUNCTION(set_capture, ApiCmdBMCapMode);
  ORRERY_AIM_FUNCTION(start_monitor, ApiCmdBMStart);
  ORRERY_AIM_FUNCTION(halt_monitor, ApiCmdBMHalt);
  ORRERY_AIM_FUNCTION(open_queue, ApiCmdDataQueueOpen);
  ORRERY_AIM_FUNCTION(control_queue, ApiCmdDataQueueControl);
  ORRERY_AIM_FUNCTION(read_queue, ApiCmdDataQueueRead);
  ORRERY_AIM_FUNCTION(close_queue, ApiCmdDataQueueClose);
#undef ORRERY_AIM_FUNCTION
};

}  // namespace orrery::mil1553::aim
