// The state that the front end and the passes share while they compile one kernel.
#pragma once

#include "server/compile/common/interface.h"
#include "server/compile/common/request.h"
#include "server/spirv/module.h"

struct compilation {
    struct arena *arena; // holds all that follows
    struct request request;
    struct target target;
    const struct parsed_kernel *hlsl; // what the front end found, if the source is HLSL

    struct module module;
    struct instruction *entry; // the chosen OpEntryPoint
    bool has_other_entries;
    struct interface interface;
    uint32_t push_size;
    uint32_t debug_bindings; // that printf and the sanitizer add
    struct text debug;       // msgpack that describes those, or empty: see sanitize/sanitize.h
    string_list loops;       // each one's FILE:LINE, if the kernel has loop checks
    struct text spirv;
};

// A pass reads or edits `compilation->module`. pipeline.c lists the passes in order.
typedef enum status pass(struct compilation *compilation, struct error *error);

void compilation_warn(struct compilation *compilation, const char *sentence);

// What the kernel binds so far: its resources, their counters, and what passes have added.
struct binding_count {
    uint32_t all;
    uint32_t storage_buffers;
    uint32_t uniform_blocks;
};

struct binding_count compilation_count_bindings(const struct compilation *compilation);
