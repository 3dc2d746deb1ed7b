#include "shortcuts.hpp"

#include <algorithm>
#include <cstring>

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/libc-version.h>

#include "threads.hpp"

// The instructions from `mov $NUMBER, %eax` up to the SYSCALL are copied to a stub, and a jump to
// that takes the place of the first. The stub ends by jumping here, with the address after the
// SYSCALL in RCX. As the kernel does, this keeps every register but RAX, RCX, R11 and the flags.
// The SYSCALL itself stays, for a thread that is on the runtime's stack already, or has signals.
asm(R"(
  .text
  .globl orrery_shortcut, orrery_call_and_return, orrery_stubs
  .hidden orrery_shortcut, orrery_call_and_return, orrery_stubs
  .type orrery_shortcut, @function
orrery_shortcut:
  .cfi_startproc
  .cfi_signal_frame
  .cfi_def_cfa %rsp, 0
  .cfi_register %rip, %rcx
  mov orrery_top_of_stack(%rip), %r11
  sub %rsp, %r11
  cmp $0x100000, %r11
  jae 1f
  sub $2, %rcx
  jmp *%rcx
1:
  mov %rsp, %r11
  .cfi_def_cfa_register %r11
  mov orrery_top_of_stack(%rip), %rsp
  push %r11
  push %rcx
  push %r9
  push %r8
  push %r10
  push %rdx
  push %rsi
  push %rdi
  sub $512, %rsp
  .cfi_escape 0x0f, 4, 0x77, 0xb8, 0x04, 0x06 # The frame begins at *(%rsp + 568),
  .cfi_escape 0x10, 16, 3, 0x77, 0xb0, 0x04 # and returns to *(%rsp + 560).
  fxsave (%rsp)
  mov %rax, %rdi
  lea 512(%rsp), %rsi
  call orrery_serve_shortcut
  fxrstor (%rsp)
  mov 560(%rsp), %rcx
  sub %rdx, %rcx
  mov 512(%rsp), %rdi
  mov 520(%rsp), %rsi
  mov 528(%rsp), %rdx
  mov 536(%rsp), %r10
  mov 544(%rsp), %r8
  mov 552(%rsp), %r9
  mov 568(%rsp), %rsp
  .cfi_def_cfa %rsp, 0
  .cfi_register %rip, %rcx
  jmp *%rcx
  .cfi_endproc
  .size orrery_shortcut, . - orrery_shortcut

orrery_call_and_return:
  .cfi_startproc
  lea 2f(%rip), %rcx
  jmp orrery_shortcut
  syscall
2:
  ret
  .cfi_endproc

  .balign 64
orrery_stubs:
  .fill 64 * 128, 1, 0xcc
)");

static_assert(orrery::hosted::signal_stack_size == 0x100000);

extern "C" {
void orrery_shortcut();
void orrery_call_and_return();
extern const std::array<std::array<char, 64>, 128> orrery_stubs;
}

namespace orrery::hosted {
namespace {

constexpr std::size_t jump_size = 5;
constexpr std::size_t longest_lead = 32;

dl_find_object c_library;
std::size_t stubs_used = 0;

/// Code is read-only, but a process may write to its own as a debugger does.
bool write_code(const char* place, std::string_view code) {
  const auto memory = kernel(SYS_open, "/proc/self/mem", O_WRONLY);
  const auto written = kernel(SYS_pwrite64, memory, code.data(), code.size(), place);
  kernel(SYS_close, memory);
  return written == std::ssize(code);
}

/// Of a move, or of arithmetic, among registers, constants and the stack; which does the same
/// wherever it lies. Zero for any other instruction.
std::size_t size_of_plain_instruction(const unsigned char* code) {
  const std::size_t prefix = (*code & 0xF0U) == 0x40 ? 1 : 0;
  const unsigned operation = code[prefix];
  if ((operation & 0xF8U) == 0xB8) {
    return prefix != 0 && (*code & 8U) != 0 ? 0 : prefix + 5;
  }
  const unsigned operands = code[prefix + 1];
  const std::size_t size = operands >= 0xC0                                         ? prefix + 2
                           : (operands & 0xC7U) == 0x44 && code[prefix + 2] == 0x24 ? prefix + 4
                                                                                    : 0;
  switch (size != 0 ? operation : 0) {
    case 0x31:  // XOR
    case 0x89:  // MOV
    case 0x8B:
    case 0x8D:  // LEA
      return size;
    case 0x80:  // With a constant of one byte
    case 0x83:
      return size + 1;
    case 0x81:  // Or of four
      return size + 4;
    default:
      return 0;
  }
}

/// Where the call's number is loaded, if only plain instructions lie between; or null.
const char* find_lead(long number, const char* call) {
  const auto is_plain_from = [call](const char* code) {
    for (std::size_t size = 1; code < call && size > 0; code += size) {
      size = size_of_plain_instruction(reinterpret_cast<const unsigned char*>(code));
    }
    return code == call;
  };
  for (const char* lead = call - jump_size; lead >= call - longest_lead; --lead) {
    const auto loaded = static_cast<std::int32_t>(number);
    // After 0x41, it would load R8.
    if (lead[0] == '\xB8' && std::memcmp(lead + 1, &loaded, sizeof loaded) == 0 &&
        lead[-1] != 0x41) {
      return is_plain_from(lead) ? lead : nullptr;
    }
  }
  return nullptr;
}

/// An instruction whose last four bytes are the distance from its end to `target`.
bool write_relative(const char* place, std::string_view operation, const void* target) {
  std::array<char, 8> code{};
  const auto size = operation.size() + sizeof(std::int32_t);
  const auto distance = static_cast<const char*>(target) - (place + size);
  const auto near = static_cast<std::int32_t>(distance);
  std::ranges::copy(bytes_of(near), std::ranges::copy(operation, code.data()).out);
  return near == distance && write_code(place, {code.data(), size});
}

bool write_jump(const char* from, const void* to) {
  return write_relative(from, "\xE9", to);
}

}  // namespace

void find_c_library() {
  _dl_find_object(const_cast<char*>(gnu_get_libc_version()), &c_library);
}

bool replace_function(const char* function, long number) {
  const char* stub = orrery_stubs[stubs_used++].data();
  const auto loaded = static_cast<std::int32_t>(number);
  return write_code(stub, "\xB8") && write_code(stub + 1, bytes_of(loaded)) &&
         write_jump(stub + 1 + sizeof loaded,
                    reinterpret_cast<const void*>(orrery_call_and_return)) &&
         write_jump(function, stub);
}

void add_shortcut(long number, const char* end) {
  constexpr std::string_view load_rcx = "\x48\x8D\x0D";
  const char* call = end - syscall_size;
  const bool is_in_c_library = c_library.dlfo_map_start < end && end < c_library.dlfo_map_end;
  const char* lead = is_in_c_library ? find_lead(number, call) : nullptr;
  if (lead == nullptr || stubs_used == orrery_stubs.size()) {
    return;
  }
  const char* stub = orrery_stubs[stubs_used++].data();
  const char* rest = stub + (call - lead);
  if (write_code(stub, {lead, call}) && write_relative(rest, load_rcx, end) &&
      write_jump(rest + load_rcx.size() + 4, reinterpret_cast<const void*>(orrery_shortcut))) {
    write_jump(lead, stub);
  }
}

}  // namespace orrery::hosted
