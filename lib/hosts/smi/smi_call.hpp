#pragma once

#include <set>
#include <string>

#include <orrery/smi.h>

#include "orrery/smi/smi_equipment.hpp"

namespace orrery {

/// One call of an SMI function.
struct SmiCall {
  SmiEquipment& model;
  const char* function;

  /// `cause` lasts as long as the run.
  [[nodiscard]] SMIError refuse(SMIError error, std::string_view cause) const noexcept {
    return model.refuse(error, function, cause);
  }

  /// For loading only.
  [[nodiscard]] SMIError refuse_with(SMIError error, std::string cause) const {
    return refuse(error, model.simulation().notices.keep(std::move(cause)));
  }

  /// Refuses a call that works only in `phases`.
  [[nodiscard]] SMIError refuse_out_of(SmiPhase phases) const noexcept;

  /// Adds a name that is to be published to `names`. Zero, or the error.
  [[nodiscard]] int claim(const char* name, std::set<std::string>& names) const;
};

/// The frame of every SMI function: finds the instance that is calling, checks its phase, and keeps
/// exceptions out of its code. Always inlined, so that the return address is one in the model.
template <class Returned = SMIId, class Body>
[[gnu::always_inline]] inline Returned smi_call(const char* function, SmiPhase phases,
                                                Body body) noexcept {
  auto* model = SmiEquipment::current();
  if (model == nullptr) {
    SmiEquipment::note_stray_call(function, __builtin_return_address(0));
    return SMI_ERROR_THREAD;
  }
  const SmiCall call{*model, function};
  if ((phases | model->phase()) != phases) {
    return call.refuse_out_of(phases);
  }
  try {
    return body(call);
  } catch (...) {
    model->hold_exception();
    return SMI_ERROR_FAILED;
  }
}

}  // namespace orrery
