// A trap costs some microseconds, most of a flight program's time. So once a call of the C library
// has trapped, its code is changed to jump to the runtime. The program sees no difference.
#pragma once

namespace orrery::hosted {

/// While loading.
void find_c_library();

/// `end` is the address after a SYSCALL that has trapped. Leaves it if its code is of another form.
void add_shortcut(long number, const char* end);

/// Puts a jump to `to` in place of the five bytes at `from`. False if that cannot be done.
bool write_jump(const char* from, const void* to);

}  // namespace orrery::hosted
