// The pass that lets the engine stop a kernel, and that notices when the driver ends a loop early.
//
// Each loop that may run for long gets a check, and each group one at its start. They read a
// request from one more storage buffer, the kernel's last binding: see status.h. A thread that is
// stopped leaves its loops as if they had ended, so it still reaches the barriers after them.
#pragma once

#include "server/compile/common/compilation.h"

// If it adds checks, it lists the loops' places in `compilation->loops`.
pass pass_guard_loops;
