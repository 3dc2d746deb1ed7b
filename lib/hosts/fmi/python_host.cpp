#include "orrery/fmi/python_host.hpp"

#include <cstdlib>
#include <mutex>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <fmt/format.h>

namespace orrery {
namespace {

/// Nothing is written among an unpacked FMU's resources. What is printed is not left in a buffer.
constexpr const char* python_prelude = R"(
import os, sys
sys.dont_write_bytecode = True
if sys.stdout:
    sys.stdout.reconfigure(line_buffering=True)

def orrery_renew_modules(resources, earlier=[]):
    for name, module in list(sys.modules.items()):
        facts = getattr(module, "__dict__", {})
        place = str(facts.get("__file__") or facts.get("__path__"))
        if any(folder in place for folder in earlier):
            del sys.modules[name]
    gone = [folder for folder in earlier if not os.path.isdir(folder)]
    sys.path[:] = [entry for entry in sys.path if not any(folder in str(entry) for folder in gone)]
    earlier[:] = [folder for folder in earlier if folder not in gone] + [os.fsdecode(resources)]
)";

/// Two runs of a daemon may be loading at once.
std::mutex python_mutex;
void* libpython = nullptr;

/// The functions are of Python's stable ABI, but for PyRun_SimpleString, which every 3.x has.
template <class Returned, class... Arguments>
Returned call_python(const char* function, Arguments... arguments) {
  return reinterpret_cast<Returned (*)(Arguments...)>(dlsym(libpython, function))(arguments...);
}

void run_python(const std::string& code) {
  const int state = call_python<int>("PyGILState_Ensure");
  call_python<int>("PyRun_SimpleString", code.c_str());
  call_python<void>("PyGILState_Release", state);
}

/// That of the python3 on the PATH is first, as it has the packages that the user has installed.
std::vector<std::string> libpython_candidates() {
  std::vector<std::string> candidates;
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; candidates.empty() && std::getline(folders, folder, ':');) {
    std::error_code absent;
    const auto program = canonical(std::filesystem::path(folder) / "python3", absent);
    if (!absent) {
      const auto name = "lib" + program.filename().string() + ".so.1.0";
      candidates = {program.parent_path().parent_path() / "lib" / name, name};
    }
  }
  for (int minor = 30; minor >= 8; --minor) {
    candidates.push_back(fmt::format("libpython3.{}.so.1.0", minor));
  }
  return candidates;
}

}  // namespace

Result<> start_python() {
  const std::lock_guard lock(python_mutex);
  if (libpython != nullptr) {
    return {};
  }
  for (const auto& candidate : libpython_candidates()) {
    libpython =
        libpython != nullptr ? libpython : dlopen(candidate.c_str(), RTLD_NOW | RTLD_GLOBAL);
  }
  if (libpython == nullptr) {
    return failure(
        "it is written in Python, and this host has no libpython3; install the package "
        "libpython3-dev, or add the folder of another libpython3 to LD_LIBRARY_PATH",
        Blame::host);
  }
  if (call_python<int>("Py_IsInitialized") == 0) {
    constexpr int takes_signals = 0;
    call_python<void>("Py_InitializeEx", takes_signals);
    call_python<void*>("PyEval_SaveThread");  // Each run has a thread of its own.
  }
  run_python(python_prelude);
  return {};
}

void renew_python_modules(const std::filesystem::path& resources) {
  const std::lock_guard lock(python_mutex);
  if (libpython != nullptr) {
    const auto bytes = std::as_bytes(std::span(resources.native()));
    run_python(fmt::format("orrery_renew_modules(bytes.fromhex('{:02x}'))", fmt::join(bytes, "")));
  }
}

}  // namespace orrery
