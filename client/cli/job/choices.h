// Says that a name is unknown, with the one that was probably meant or else those that exist.
#pragma once

#include "client/cli/job/node.h"

// Set `wanted`, and leave the rest zero.
struct choices {
    const char *wanted;
    size_t distance; // in edits, from `nearest`
    char nearest[128];
    char all[400];
};

void choices_add(struct choices *choices, const char *name);

// `sort` is such as "resource". `node` may be NULL.
enum status choices_fail(const struct choices *choices, const char *sort, const struct node *node,
                         struct error *error);
