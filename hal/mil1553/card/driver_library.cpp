#include "orrery/card/driver_library.hpp"

#include <string_view>

#include <dlfcn.h>

#include "orrery/core/text.hpp"
#include "orrery/system/float_modes.hpp"

namespace orrery::mil1553 {

Result<DriverLibrary> DriverLibrary::open(const std::string& name) {
  const KeptFloatModes float_modes;
  if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    return DriverLibrary(handle);
  }
  std::string_view cause = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread in glibc.
  if (cause.starts_with(name + ": ")) {
    cause.remove_prefix(name.size() + 2);
  }
  return failure(printable(cause), Blame::host);
}

void* DriverLibrary::symbol(const char* name) const {
  return dlsym(handle_, name);
}

}  // namespace orrery::mil1553
