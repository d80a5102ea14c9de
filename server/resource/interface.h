// What a kernel takes, in the form that checking a job needs.
#pragma once

#include "proto/array.h"
#include "proto/scalar.h"
#include "server/resource/sampler.h"

// A buffer, texture, sampler or uniform block that a kernel declares.
struct kernel_resource {
    struct text name;
    enum gpu_binding kind;
    bool writable;
    uint32_t header; // the bytes before the first element
    uint32_t stride;
    uint32_t constants_offset; // of a uniform block
    bool holds_comparisons;    // it is the COMPARISON_BLOCK
    bool counted;              // the kernel uses the buffer's counter

    // Of a texture or a typed buffer.
    enum texture_kind texture;
    enum texel_format format; // the only one that it takes, if any
    enum scalar type;
    uint32_t components;
    bool loads_formatless; // the device must be able to read its format without being told it

    // Of a sampler, or a texture that is combined with one.
    uint32_t filters; // a bit for each resource that it samples
    bool takes_gradients;
    bool compares;

    // What a sampler is when a step does not say: its texture's own, or as its name describes it.
    int sampler_of; // the index of a resource, or -1
    bool self_described;
    struct sampler sampler;
};

struct parameter {
    struct text name;
    int block; // the index of its resource, or -1 for a push constant
    enum scalar type;
    uint32_t count, rows, columns;
    uint32_t offset; // in the step's constants
    uint32_t array_stride, row_stride, column_stride;
    uint32_t set_flag; // for the sanitizer: a byte of the constants that says it was set, or 0
};

struct symbol {
    struct text name;
    enum {
        SYMBOL_RESOURCE,
        SYMBOL_PARAMETER,
        SYMBOL_CONSTANT,
        SYMBOL_UNUSED
    } kind;
    uint32_t index;
};

// A step's constants are one run of bytes: the push constants, then each uniform block.
struct interface {
    struct text name;
    uint32_t group_size[3];
    uint32_t push_size;
    uint32_t constants_size;
    uint32_t resource_count;
    uint32_t block_count; // of uniforms
    uint32_t
        binding_count; // the resources, their counters, the instrumentation's, the loop checks'
    bool checks_loops;
    msgpack_object_array loop_places;
    struct kernel_resource resources[LIMIT_KERNEL_RESOURCES];
    ARRAY(struct parameter) parameters;
    ARRAY(struct symbol) symbols; // in order of name
};

// Reads a compiler's result. The names point into it. Free the interface even after a failure.
enum status interface_read(struct interface *interface, const msgpack_object *result,
                           const struct gpu_info *device, struct error *error);
void interface_free(struct interface *interface);

// NULL if the kernel has no such name, and then the error lists those that it has. A uniform block
// may share its name with its only member: `as_resource` says which of them is meant.
const struct symbol *interface_find(const struct interface *interface, struct text name,
                                    bool as_resource, struct error *error);

// The FILE:LINE of a loop that has a check. They are numbered from 1.
struct text interface_loop_place(const struct interface *interface, uint32_t number);

// Lays a number, or an array of them, out in a step's constants.
enum status parameter_store(const struct parameter *parameter, const msgpack_object *value,
                            uint8_t *constants, struct error *error);
