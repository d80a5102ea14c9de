// The Slang compiler, which only the compiler process loads.
#pragma once

#include "server/spirv/arena.h"

#include "proto/text.h"

// What Slang's messages call the source.
#define SLANG_SOURCE "shader"

struct slang_input {
    struct text prelude; // comes first, in the same scope as the source
    struct text source;
    const char *entry;
    bool keeps_unused; // Slang cannot keep unused resources if one is a ByteAddressBuffer
};

struct slang_result {
    struct text spirv; // empty if it failed
    const char *log;   // a line for each message, with tabs between its fields
};

// Loads the library from lib/kiln, beside the program's own folder. No other call opens a file.
enum status slang_load(struct error *error);

// Fails only if Slang cannot be run.
enum status slang_compile(struct arena *arena, const struct slang_input *input,
                          struct slang_result *result, struct error *error);
