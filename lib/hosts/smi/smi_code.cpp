#include "orrery/smi/smi_code.hpp"

#include <optional>

#include <fmt/core.h>
#include <orrery/smi.h>

#include "orrery/core/text.hpp"
#include "orrery/smi/private_library.hpp"
#include "orrery/system/elf_reader.hpp"
#include "orrery/system/shared_state.hpp"

namespace orrery {
namespace {

/// What the instances of one library have in common in a run.
struct LibraryFile : SharedCode {
  std::shared_ptr<PrivateLibrary> reentrant_copy;
  std::size_t reentrant_instances = 0;
  SharedState shared_state;
  std::optional<std::string> hidden_state;
};

/// The state that a compiler puts into each copy of a library, and that its author cannot see.
std::string find_hidden_state(const std::filesystem::path& library) {
  for (const auto& [name, symbol] : ElfReader(library).symbols(SHT_DYNSYM)) {
    if (name == "orrery_ada_init") {
      return "its instances share one Ada run-time library";
    }
    if (name.starts_with("_gfortran_") || name.starts_with("__orrery_smi_MOD_")) {
      return "its instances share the static variables that gfortran makes";
    }
  }
  return "";
}

class NativeCode final : public SmiCode {
 public:
  explicit NativeCode(std::filesystem::path file) : file_(std::move(file)) {}

  Result<> load(Simulation& simulation) override {
    common_ = &simulation.shared_by<LibraryFile>(file_);
    library_ = common_->reentrant_copy;
    if (!library_) {
      auto copy = PrivateLibrary::open(file_);
      if (!copy) {
        return failure(copy.error());
      }
      library_ = std::make_shared<PrivateLibrary>(std::move(*copy));
    }
    simulation.maths_escapes.examine(file_);
    init_ = reinterpret_cast<decltype(init_)>(library_->symbol("SMIModelInit"));
    if (init_ == nullptr) {
      return failure(quoted(file_.string()) +
                     " does not export SMIModelInit; define it, after including <orrery/smi.h>");
    }
    return {};
  }

  SharedCode& share() override {
    common_->reentrant_copy = library_;
    ++common_->reentrant_instances;
    return *common_;
  }

  [[nodiscard]] bool is_shared() const override { return library_ == common_->reentrant_copy; }

  [[nodiscard]] std::string shared_state() const override {
    const auto& found = common_->shared_state.find_in(file_);
    if (!found.empty() || !is_shared() || common_->reentrant_instances == 1) {
      return found;
    }
    if (!common_->hidden_state) {
      common_->hidden_state = find_hidden_state(file_);
    }
    return *common_->hidden_state;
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
  LibraryFile* common_ = nullptr;
  std::shared_ptr<PrivateLibrary> library_;
  decltype(&SMIModelInit) init_ = nullptr;
};

}  // namespace

std::unique_ptr<SmiCode> native_code(std::filesystem::path library) {
  return std::make_unique<NativeCode>(std::move(library));
}

}  // namespace orrery
