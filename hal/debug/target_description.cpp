#include "orrery/debug/target_description.hpp"

#include <fmt/core.h>

namespace orrery {
namespace {

std::string one_register(std::string_view name, int number, std::string_view type = "uint32",
                         int bits = 32) {
  return fmt::format(R"(<reg name="{}" bitsize="{}" regnum="{}" type="{}"/>)", name, bits, number,
                     type);
}

/// "r0" and so on.
std::string register_file(char letter, int first, int count, std::string_view type = "uint32",
                          int bits = 32) {
  std::string text;
  for (int index = 0; index < count; ++index) {
    text += one_register(fmt::format("{}{}", letter, index), first + index, type, bits);
  }
  return text;
}

std::string feature(std::string_view name, const std::string& registers) {
  return fmt::format(R"(<feature name="org.gnu.gdb.{}">{}</feature>)", name, registers);
}

std::string arm_features() {
  return feature("arm.m-profile",
                 register_file('r', 0, arm::sp) + one_register("sp", arm::sp, "data_ptr") +
                     one_register("lr", arm::lr) + one_register("pc", arm::pc, "code_ptr") +
                     one_register("xpsr", arm::xpsr)) +
         feature("arm.m-system", one_register("msp", arm::msp, "data_ptr") +
                                     one_register("psp", arm::psp, "data_ptr"));
}

/// No back end can read the floating-point registers, but GDB takes a program that uses them only
/// if they are named.
std::string riscv_features() {
  using riscv::first_csr;
  std::string csrs;
  for (const auto& [name, number] : {std::pair("mstatus", 0x300),
                                     {"mie", 0x304},
                                     {"mtvec", 0x305},
                                     {"mscratch", 0x340},
                                     {"mepc", 0x341},
                                     {"mcause", 0x342},
                                     {"mtval", 0x343},
                                     {"mip", 0x344}}) {
    csrs += one_register(name, first_csr + number);
  }
  return feature("riscv.cpu", register_file('x', 0, riscv::pc, "int") +
                                  one_register("pc", riscv::pc, "code_ptr")) +
         feature("riscv.fpu", register_file('f', riscv::pc + 1, 32, "ieee_double", 64) +
                                  one_register("fcsr", first_csr + 3)) +
         feature("riscv.csr", csrs);
}

}  // namespace

/// GDB knows a SPARC's registers. Without `osabi`, it would assume Linux.
std::string describe_target(Architecture architecture) {
  const auto target = [](std::string_view name, const std::string& features) {
    return fmt::format("<target><architecture>{}</architecture><osabi>none</osabi>{}</target>",
                       name, features);
  };
  return architecture == Architecture::sparc ? target("sparc", "")
         : architecture == Architecture::arm ? target("arm", arm_features())
                                             : target("riscv:rv32", riscv_features());
}

}  // namespace orrery
