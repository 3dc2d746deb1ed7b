// The SMI functions for services, and for the teardown hooks.

#include "orrery/smi/smi_call.hpp"

using orrery::smi_call;
using orrery::SmiCall;
using orrery::SmiEquipment;
using orrery::SmiPhase;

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
    auto& callback = resources.services.emplace_back(
        SmiEquipment::Callback{&model, service, context, model.model_id() + '.' + name});
    auto& table = model.simulation().services;
    const auto id = orrery::or_throw(table.publish(callback.name, SmiEquipment::call, &callback));
    auto& range = resources.service_range;
    range = {range ? range->first : id, id};
    return resources.add({id, table.link(model.model_id(), callback.name)});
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
    call.model.resources().teardown_hooks.push_back(
        {&call.model, hook, context, "the teardown of " + call.model.model_id()});
    return 0;
  });
}
