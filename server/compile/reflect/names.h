// Resolves name collisions between a kernel's resources, or between its parameters.
#pragma once

#include "server/spirv/arena.h"

// The highest rank gets a name. If two owners tie for it, the name is ambiguous and is dropped.
enum name_rank {
    RANK_UNUSED_ALIAS,
    RANK_ALIAS, // such as a block's name, or a member's without its instance
    RANK_UNUSED_VARIABLE,
    RANK_VARIABLE, // what the shader's own code calls it
    RANK_BINDING,
};

struct name_claim {
    const char *name;
    enum name_rank rank;
    size_t owner;
    bool won;
};

typedef ARRAY(struct name_claim) claim_list;

// Sets `won` on one claim to each name that is not ambiguous.
void names_resolve(claim_list *claims, struct arena *arena);
