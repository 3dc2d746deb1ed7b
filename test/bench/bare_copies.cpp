// Usage: bare_copies LIBRARY COPIES TICKS TORQUE PASSES
//
// The least that private copies of global_wheel.c can cost. Loads them, wires them in pairs, and
// calls each in a plain loop. With 2 PASSES it does what a tick has to: all the ports are copied
// before any event runs. Prints the final speed of each.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <orrery/smi.h>
#include <sys/mman.h>

namespace {

struct Copy {
  SMIService step;
  double* torque;
  const double* speed;
};

Copy loading;

}  // namespace

SMIId SMIPublishService(const char* /*name*/, SMIService service, void* /*context*/) {
  loading.step = service;
  return 1;
}

SMIId SMIPublishData(const char* /*name*/, SMIType /*type*/, void* address, size_t /*count*/,
                     SMIAccess access) {
  if (access == SMI_IN) {
    loading.torque = static_cast<double*>(address);
  } else {
    loading.speed = static_cast<double*>(address);
  }
  return 1;
}

SMIId SMIExtScheduleEvent(SMIId /*service*/, SMITime /*cycle_time*/, SMITime /*delta_time*/) {
  return 1;
}

int main(int count, char** arguments) {
  if (count != 6) {
    return EXIT_FAILURE;
  }
  std::vector<Copy> copies(std::stoul(arguments[2]));
  for (auto& copy : copies) {
    const auto path = "/proc/self/fd/" + std::to_string(memfd_create("copy", 0));
    std::ofstream(path) << std::ifstream(arguments[1]).rdbuf();
    void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr ||
        reinterpret_cast<decltype(&SMIModelInit)>(dlsym(library, "SMIModelInit"))("") != 0) {
      return EXIT_FAILURE;
    }
    copy = loading;
  }

  // As in Orrery, a command at time 0 is first seen in the second tick, a tick publishes the speed
  // from before its event, and a wire brings that in the tick after.
  const double torque = std::stod(arguments[4]);
  const bool is_one_pass = std::stoi(arguments[5]) == 1;
  std::vector<double> published(copies.size());
  for (long tick = 0, ticks = std::stol(arguments[3]); tick < ticks; ++tick) {
    double carried = 0;
    for (std::size_t index = 0; index < copies.size(); ++index) {
      const auto& copy = copies[index];
      *copy.torque = index % 2 == 1 ? carried : tick > 0 ? torque : 0;
      carried = published[index];
      published[index] = *copy.speed;
      if (is_one_pass) {
        copy.step(nullptr);
      }
    }
    if (!is_one_pass) {
      std::ranges::for_each(copies, [](const Copy& copy) { copy.step(nullptr); });
    }
  }
  for (const auto& copy : copies) {
    std::printf("%.17g\n", *copy.speed);
  }
  return EXIT_SUCCESS;
}
