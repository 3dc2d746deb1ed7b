#include <utility>

#include <dlfcn.h>
#include <fmt/core.h>

#include "orrery/smi/java_bridge.hpp"
#include "orrery/smi/smi_equipment.hpp"
#include "orrery/system/child_process.hpp"

namespace orrery {
namespace {

void on_jvm_exit(int status) {
  end_process_for("a Java model", fmt::format("ended the JVM with status {}", status));
}

/// What the instances of one class in one jar have in common in a run.
struct JavaClass : SharedCode {
  std::shared_ptr<java::Instance> first_reentrant;
};

class JavaCode final : public SmiCode {
 public:
  JavaCode(std::filesystem::path jar, std::string class_name)
      : jar_(std::move(jar)), class_name_(std::move(class_name)) {}

  Result<> load(Simulation& simulation) override {
    common_ = &simulation.shared_by<JavaClass>(jar_ / class_name_);
    const auto folder = sibling_program(ORRERY_JAVA_FOLDER).lexically_normal();
    const auto library = folder / "liborrery_java.so";
    void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (handle == nullptr) {
      return failure(fmt::format("this Orrery cannot run Java, for want of {}; install the package "
                                 "default-jdk-headless, and build it again without sanitizers",
                                 quoted(library.string())),
                     Blame::host);
    }
    bridge_ = static_cast<const java::Bridge*>(dlsym(handle, java::bridge_symbol));
    const char* cause = bridge_->start((folder / "orrery-smi.jar").c_str(), on_jvm_exit);
    return cause == nullptr ? Result<>() : failure(printable(cause), Blame::host);
  }

  Result<> init(const std::string& instance) override {
    const auto* fellow = common_->first_reentrant.get();
    is_shared_ = fellow != nullptr;
    instance_.reset(bridge_->init(instance.c_str(), jar_.c_str(), class_name_.c_str(), fellow),
                    bridge_->release);
    return {};
  }

  SharedCode& share() override {
    if (!std::exchange(is_shared_, true)) {
      common_->first_reentrant = instance_;
    }
    return *common_;
  }

  [[nodiscard]] bool is_shared() const override { return is_shared_; }
  [[nodiscard]] std::string shared_state() const override { return "all Java models share a JVM"; }

 private:
  std::filesystem::path jar_;
  std::string class_name_;
  const java::Bridge* bridge_ = nullptr;
  JavaClass* common_ = nullptr;
  std::shared_ptr<java::Instance> instance_;
  bool is_shared_ = false;
};

}  // namespace

std::unique_ptr<SmiCode> java_code(std::filesystem::path jar, std::string class_name) {
  return std::make_unique<JavaCode>(std::move(jar), std::move(class_name));
}

}  // namespace orrery
