#include "orrery/smi/smi_code.hpp"

#include <optional>

#include <fmt/core.h>
#include <orrery/smi.h>

#include "orrery/core/text.hpp"
#include "orrery/smi/private_library.hpp"

namespace orrery {
namespace {

class NativeCode final : public SmiCode {
 public:
  explicit NativeCode(std::filesystem::path file) : file_(std::move(file)) {}

  Result<> load() override {
    return PrivateLibrary::open(file_).and_then([this](PrivateLibrary library) -> Result<> {
      init_ = reinterpret_cast<decltype(init_)>(library.symbol("SMIModelInit"));
      if (init_ == nullptr) {
        return failure(quoted(file_.string()) +
                       " does not export SMIModelInit; define it, after including <orrery/smi.h>");
      }
      library_.emplace(std::move(library));
      return {};
    });
  }

  Result<> init(const std::string& instance) override {
    if (const int status = init_(instance.c_str()); status != 0) {
      return failure(fmt::format("SMIModelInit of {} returned {}", quoted(file_.string()), status));
    }
    return {};
  }

  [[nodiscard]] bool contains(const void* address) const override {
    return library_ && library_->contains(address);
  }

 private:
  std::filesystem::path file_;
  std::optional<PrivateLibrary> library_;
  decltype(&SMIModelInit) init_ = nullptr;
};

}  // namespace

std::unique_ptr<SmiCode> native_code(std::filesystem::path library) {
  return std::make_unique<NativeCode>(std::move(library));
}

}  // namespace orrery
