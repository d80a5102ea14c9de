// The values that a step is given.
#pragma once

#include "server/base/id_table.h"
#include "server/job/job.h"

enum argument_kind {
    ARGUMENT_RANGE,
    ARGUMENT_TEXTURE,
    ARGUMENT_DATA, // either of those
    ARGUMENT_SAMPLER,
    ARGUMENT_COUNT, // a uint32
    ARGUMENT_NUMBER,
    ARGUMENT_VECTOR, // as many finite float32 as its rule says, up to 16
    ARGUMENT_FLAG,
    ARGUMENT_CHOICE,
    ARGUMENT_SIZE, // one to three counts
};

// What a step does to the buffer or texture that is bound to an argument.
enum argument_direction {
    ARGUMENT_IN,
    ARGUMENT_OUT,
    ARGUMENT_IN_OUT,
};

// The types that a range's elements may have. The daemon sees only bytes, so clients check these.
struct element_rule {
    const char *const *types; // ends in NULL; if it is NULL, any type will do
    const char *chosen_by;    // a choice argument, whose n-th choice allows only the n-th type
    const char *like;         // an argument whose elements must have the same type
    const char *unless;       // an argument that lifts this rule when it is given
};

// What one argument must be.
struct argument_rule {
    const char *name;
    enum argument_kind kind;
    bool required;
    enum argument_direction direction;
    const struct element_rule *elements; // or NULL for any
    const char *const *choices;          // ends in NULL
    uint32_t length;                     // of a vector
    uint32_t shortest; // if not 0, a vector may be as short as this, and ends in zeros
};

// One that was not given is all zero.
struct argument {
    bool given;
    bool to_end;             // the range runs to the end of its buffer, wherever it is moved
    struct range range;      // if it is one
    struct texture *texture; // if it is one, with its part
    union {
        struct texture_part part;
        struct sampler sampler;
        uint32_t count;
        double number;
        bool flag;
        uint32_t choice;
        uint32_t size[3];
        float vector[16];
    };
};

// Reads a value from a message. An integer moves a range that was given before.
enum status argument_read(struct argument *argument, const struct argument_rule *rule,
                          const msgpack_object *value, const struct id_table *ids,
                          struct waiter *waiter, struct error *error);

// How many bytes a range or a texture's box holds.
uint64_t argument_bytes(const struct argument *argument);

// An argument that is all of a buffer, or a texture as a client gives it: for transfers, the first
// level.
struct argument argument_whole(struct resource *resource);

// An argument that is all of one mip level.
struct argument argument_mip(struct texture *texture, uint32_t mip);

// NULL if the argument is neither a range nor a texture.
static inline struct resource *argument_resource(const struct argument *argument)
{
    return argument->texture ? &argument->texture->resource
                             : (struct resource *)argument->range.buffer;
}

// The use of the mip level that a texture's box is in.
struct use argument_use_mip(const struct argument *argument, bool writes);

// The use of all of a texture's levels, unless the argument names one.
struct use argument_use_mips(const struct argument *argument, bool writes);

static inline struct use argument_use(const struct argument *argument, bool writes)
{
    return argument->texture ? argument_use_mip(argument, writes)
                             : (struct use){argument->range, writes};
}

// Whether a texture's box is all of its mip level.
bool argument_fills_mip(const struct argument *argument);

// Whether it is all of a texture's first level.
static inline bool argument_is_whole(const struct argument *argument)
{
    return argument->part.mip == 0 && argument_fills_mip(argument);
}
