// Links functions that are written in GLSL into a kernel, each with just what it depends on.
#pragma once

#include "proto/text.h"
#include "server/spirv/emit.h"

struct library {
    struct emitter *emitter;
    struct module source;
    uint32_t *linked;          // for each id of the source: its id in the kernel, or 0
    uint32_t binding;          // that its buffer gets
    const uint32_t *constants; // the values of its specialisation constants from number 1 on
};

// The constants must be set before the first function that uses them is linked.
enum status library_open(struct library *library, struct text spirv, struct error *error);

// The function of that name, which is linked the first time.
struct instruction *library_function(struct library *library, const char *name);

// Emits a call, and returns its result.
uint32_t library_call(struct library *library, const char *name, const uint32_t *arguments,
                      size_t count);
