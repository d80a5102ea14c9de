// Finds the instructions that a kernel needs.
#pragma once

#include "server/compile/hlsl/emit/builder.h"

// Sets `is_live` on all that has an effect outside the thread, and on what that depends on. As in
// Direct3D, a resource whose value is read and then dropped need not be bound.
// Fails if a live instruction is a refusal.
void live_mark(struct builder *ir, const struct routine *entry);
