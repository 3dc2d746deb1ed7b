// The SMI functions for the step, the services and the teardown hooks.

#include "orrery/smi/smi_call.hpp"

using orrery::smi_call;
using orrery::SmiCall;
using orrery::SmiPhase;

int SMIOnStep(SMIStep step, void* context) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) -> int {
    auto& resources = call.model.resources();
    if (step == nullptr) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the step is a null pointer");
    }
    if (resources.step != nullptr) {
      return call.refuse(SMI_ERROR_ARGUMENT, "this model has a step already, and can have one");
    }
    resources.step = step;
    resources.step_context = context;
    return 0;
  });
}

SMIId SMIPublishService(const char* name, SMIService service, void* context) {
  return smi_call(__func__, SmiPhase::loading, [&](const SmiCall& call) -> SMIId {
    if (service == nullptr) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the service is a null pointer");
    }
    auto& model = call.model;
    auto& resources = model.resources();
    if (const int error = call.claim(name, resources.service_names)) {
      return error;
    }
    const auto whole_name = model.model_id() + '.' + name;
    auto& table = model.simulation().services;
    const auto id = orrery::or_throw(table.publish(whole_name, service, context));
    auto& range = resources.service_range;
    range = {range ? range->first : id, id};
    return resources.add({id, table.link(model.model_id(), whole_name)});
  });
}

SMIId SMIFindService(const char* name) {
  return smi_call(__func__, SmiPhase::loading, [&](const SmiCall& call) -> SMIId {
    if (name == nullptr) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the name is a null pointer");
    }
    auto& model = call.model;
    return model.resources().add(
        {.link = model.simulation().services.link(model.model_id(), name)});
  });
}

int SMICallService(SMIId service) {
  return smi_call<int>(__func__, SmiPhase::running, [&](const SmiCall& call) -> int {
    const auto link = call.model.resources().find(service).link;
    if (!link) {
      return call.refuse(SMI_ERROR_ID, "this model has found or published no service with that id");
    }
    const auto called = call.model.simulation().services.call(*link);
    return called ? 0 : call.refuse(SMI_ERROR_DEPTH, called.error());
  });
}

int SMIOnTeardown(SMIService hook, void* context) {
  return smi_call<int>(__func__, SmiPhase::loading, [&](const SmiCall& call) -> int {
    if (hook == nullptr) {
      return call.refuse(SMI_ERROR_ARGUMENT, "the hook is a null pointer");
    }
    call.model.resources().teardown_hooks.push_back({hook, context});
    return 0;
  });
}
