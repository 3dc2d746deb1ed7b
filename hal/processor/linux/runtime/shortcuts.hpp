// A trap costs some microseconds, most of a flight program's time. So once a call of the C library
// has trapped, its code is changed to jump to the runtime. The program sees no difference.
#pragma once

namespace orrery::hosted {

/// While loading.
void find_c_library();

/// `end` is the address after a SYSCALL that has trapped. Leaves it if its code is of another form.
void add_shortcut(long number, const char* end);

/// Makes a function of up to three parameters that system call. False if that cannot be done.
bool replace_function(const char* function, long number);

}  // namespace orrery::hosted
