// What the compiler has added to a kernel for printf and the sanitizer.
// compile/sanitize/sanitize.h describes the part of its reply that this is read from.
#pragma once

#include "server/resource/interface.h"
#include "server/resource/program.h"

// A scalar, vector or matrix that a printf is given. Its type has 32 or 64 bits.
struct print_argument {
    enum scalar type;
    uint32_t count;
};

struct print_format {
    struct text text;
    size_t first_argument, argument_count;
    uint32_t words; // that its arguments take
};

// A check at one line of the source.
struct check_site {
    struct text kind; // empty if it only says that something was not checked
    struct text file;
    uint32_t line;
    struct text subject;
    struct text message; // a template: see DETAIL_MARK

    // Of a race.
    uint32_t resource; // or LIMIT_KERNEL_RESOURCES for a shared variable
    uint32_t line_bit;
    msgpack_object_array others; // for each line bit of a cell: the accesses that it stands for
};

// How a resource is cut into the cells that races are found by.
struct resource_cells {
    uint32_t shape; // two with the same can share their cells; 0 if it has none
    uint32_t header_cells, element_cells;
    bool is_sampled;
};

// Zero describes a kernel with nothing added.
struct instrumentation {
    ARRAY(struct print_format) formats; // empty if the kernel never prints
    ARRAY(struct print_argument) arguments;

    bool has_checks;
    bool finds_races;
    ARRAY(struct check_site) sites;
    msgpack_object_array notes;
    struct resource_cells resources[LIMIT_KERNEL_RESOURCES];
    uint32_t group_words;

    // This variant also checks the accesses that could race only through another resource. That is
    // slower, and matters only when two are bound to the same memory.
    struct program alias_program;
};

// The storage buffers that follow the kernel's own bindings.
static inline uint32_t instrumentation_bindings(const struct instrumentation *instrumentation)
{
    return (uint32_t)(instrumentation->formats.count > 0) + instrumentation->has_checks;
}

// Reads `debug`, which may be NULL, and adds to `interface` what the checks need. The texts point
// into `debug`. Free it even after a failure.
enum status instrumentation_read(struct instrumentation *instrumentation,
                                 const msgpack_object *debug, struct interface *interface,
                                 struct error *error);

// Makes `alias_program`, if the kernel needs it. Slow, and for any thread.
enum status instrumentation_create_variant(struct instrumentation *instrumentation,
                                           const struct interface *interface, struct gpu *gpu,
                                           struct gpu_pipeline_desc desc, struct error *error);

void instrumentation_free(struct instrumentation *instrumentation);
