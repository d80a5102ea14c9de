// Collects a compilation's warnings.
#include "server/compile/common/compilation.h"

void compilation_warn(struct compilation *compilation, const char *sentence)
{
    enum {
        MOST_WARNINGS = 32
    };
    if (compilation->interface.warnings.count < MOST_WARNINGS) {
        *arena_push(compilation->arena, &compilation->interface.warnings) = sentence;
    }
}
