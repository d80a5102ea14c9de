// printf, and the calls that front ends make for it and for assert.
#pragma once

#include "proto/writer.h"
#include "server/compile/common/compilation.h"
#include "server/spirv/emit.h"

struct debug_call {
    struct instruction *instruction;
    const char *text; // the format, or an assertion's condition if the front end gives it
    bool is_assertion;
};

typedef ARRAY(struct debug_call) debug_call_list;

debug_call_list print_find_calls(const struct module *module);

// Emits the code of each printf, whose buffer gets that binding.
enum status print_emit(struct emitter *emitter, const debug_call_list *calls, uint32_t binding,
                       struct error *error);

// Writes the array `formats` that sanitize.h describes.
void print_write_formats(const struct module *module, const debug_call_list *calls,
                         struct writer *writer);

// Removes the calls, and all that the module declares for them.
void print_remove_calls(struct module *module);
