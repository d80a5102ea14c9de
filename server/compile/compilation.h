// One kernel's way from a request to a module that is safe to run.
#pragma once

#include "proto/frame.h"
#include "server/compile/interface.h"
#include "server/compile/module.h"
#include "server/compile/request.h"

struct compilation {
    struct arena *arena; // holds all that follows
    struct request request;
    struct target target;
    const struct shader *hlsl; // what the front end found, if the source is HLSL

    struct module module;
    struct instruction *entry; // the chosen OpEntryPoint
    bool has_other_entries;
    bool formats_are_guesses; // the source is HLSL, whose images take any format

    struct interface interface;
    uint32_t push_size;
    struct text spirv;
};

// Writes the message of the `done` frame that answers [request, target], whether it compiles or
// not.
void compilation_answer(enum frame_type type, const msgpack_object *message, struct writer *writer);

// Writes the message of a `done` frame that tells of a failure.
void compilation_refuse(const struct error *error, struct writer *writer);

void compilation_warn(struct compilation *compilation, const char *sentence);
