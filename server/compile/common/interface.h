// What a kernel takes, as "Kernels" in docs/protocol.md describes it.
#pragma once

#include "proto/texel.h"
#include "proto/writer.h"
#include "server/compile/common/string_list.h"

enum {
    BLOCK_PUSH_CONSTANTS = -1
};

struct field {
    string_list names; // its name, then its aliases
    enum scalar type;
    uint32_t count, rows, columns;
    uint32_t offset, array_stride, row_stride, column_stride;
    int block; // of a parameter: an index into the resources, or BLOCK_PUSH_CONSTANTS
};

typedef ARRAY(struct field) field_list;

enum resource_kind {
    RESOURCE_BUFFER,
    RESOURCE_UNIFORMS,
    RESOURCE_TYPED_BUFFER,
    RESOURCE_SAMPLED_TEXTURE,
    RESOURCE_STORAGE_TEXTURE,
    RESOURCE_SAMPLER
};

struct resource {
    string_list names; // its name, then its aliases
    enum resource_kind kind;
    unsigned access; // bits of enum access
    uint32_t header, stride;
    field_list fields;
    bool is_raw; // a byte-address buffer, whose words have no type

    // For textures and typed buffers.
    enum texture_kind texture;
    enum texel_format format; // the only format that it accepts, or TEXEL_NONE for any
    bool is_storage, is_combined;
    bool loads_formatless; // it is read, and the module declares no format for it
    bool loads_mips;       // from levels after the first

    // For samplers, and textures that are combined with one.
    uint32_t filters; // a bit for each resource that it samples
    bool takes_gradients, compares;

    // For a buffer whose counter is used.
    struct instruction *counter;
    const char *counter_use; // "append", "consume" or "count"

    uint32_t set, binding;                 // as the shader declares them
    const char *subscripts;                // within an array at that binding, or NULL
    ARRAY(struct instruction *) variables; // the used variables at that set and binding
};

struct interface {
    const char *name;
    uint32_t group_size[3];
    ARRAY(struct resource) resources;
    field_list parameters;
    field_list constants;
    string_list unused;
    string_list warnings;
};

// The index of the resource that a variable belongs to, or the number of resources.
size_t interface_find_variable(const struct interface *interface,
                               const struct instruction *variable);

void interface_write(const struct interface *interface, struct writer *writer);
