// The SMI functions for published data and start parameters.

#include "orrery/core/text.hpp"
#include "orrery/smi/smi_call.hpp"

using orrery::smi_call;
using orrery::SmiCall;
using orrery::SmiData;
using orrery::SmiPhase;
using orrery::StartParameters;

namespace {

template <class T, class Given, class Convert = std::identity>
int get_start(const SmiCall& call, const char* name, T* value,
              std::optional<Given> (StartParameters::*get)(const std::string&),
              Convert convert = {}) {
  if (name == nullptr || value == nullptr) {
    return call.refuse(SMI_ERROR_ARGUMENT, "the name or the place for the value is a null pointer");
  }
  // A value that is wrong refuses the scenario. The model goes on, so that all such are found.
  const auto given = (call.model.resources().start.*get)(name);
  if (given) {
    *value = convert(*given);
  }
  return given ? 1 : 0;
}

}  // namespace

SMIId SMIPublishData(const char* name, SMIType type, void* address, size_t count,
                     SMIAccess access) {
  return smi_call(__func__, SmiPhase::loading, [&](const SmiCall& call) -> SMIId {
    if (address == nullptr) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the address is a null pointer");
    }
    if (count == 0 || count > SmiData::max_count) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the count is not between 1 and 65536");
    }
    if (!SmiData::is_valid(type, access)) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the type or the access is unknown");
    }
    auto& resources = call.model.resources();
    if (const int error = call.claim(name, resources.data_names)) {
      return error;
    }
    const auto id = resources.add({});
    resources.data.publish(id, {name, type, address, count, access}, resources.start);
    return id;
  });
}

int SMISetUnit(SMIId data, const char* unit) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) -> int {
    if (unit == nullptr || std::strlen(unit) > 32 || orrery::printable(unit) != unit) {
      return call.refuse(SMI_ERROR_ARGUMENT, "a unit is up to 32 bytes of printable text");
    }
    if (!call.model.resources().data.set_unit(data, unit)) {
      return call.refuse(SMI_ERROR_ID, "this model has no data with that id");
    }
    return 0;
  });
}

int SMIGetStartReal(const char* name, double* value) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) {
    return get_start(call, name, value, &StartParameters::real);
  });
}

int SMIGetStartInteger(const char* name, int64_t* value) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) {
    return get_start(call, name, value, &StartParameters::integer);
  });
}

int SMIGetStartBool(const char* name, int* value) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) {
    return get_start(call, name, value, &StartParameters::boolean,
                     [](bool given) { return given ? 1 : 0; });
  });
}

int SMIGetStartTime(const char* name, SMITime* value) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) {
    return get_start(call, name, value, &StartParameters::time,
                     [](orrery::Duration given) { return given.count(); });
  });
}

int SMIGetStartText(const char* name, const char** value) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) {
    return get_start(call, name, value, &StartParameters::text,
                     [](std::string_view given) { return given.data(); });
  });
}

int SMIDeclareStatePublished() {
  return smi_call<int>(__func__, SmiPhase::loading, [](const SmiCall& call) {
    call.model.resources().is_state_published = true;
    return 0;
  });
}

int SMIDeclareReentrant() {
  return smi_call<int>(__func__, SmiPhase::loading, [](const SmiCall& call) {
    call.model.resources().is_reentrant = true;
    return 0;
  });
}
