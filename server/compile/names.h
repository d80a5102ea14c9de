// Decides which of the things that want a name gets it. Zero is a contest with no claims.
#pragma once

#include "server/compile/arena.h"
#include "server/compile/interface.h"

// The highest claim to a name wins. If two owners tie for it, the name is ambiguous and is dropped.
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

struct name_contest {
    ARRAY(struct name_claim) claims;
};

// Does nothing if the name is NULL.
void names_claim(struct name_contest *contest, struct arena *arena, struct name_claim claim);

// Sets `won` on one claim to each name that is not ambiguous.
void names_settle(struct name_contest *contest, struct arena *arena);
