// The methods and indices of buffers and textures.
#pragma once

#include "server/compile/hlsl/values/place.h"

struct method_call {
    struct builder *ir;
    struct hlsl_value resource; // loaded
    const char *name;
    struct type type;                   // of Load<T> and Store<T>; void if none is given
    const struct hlsl_value *arguments; // loaded, and with their places
    size_t count;
};

struct hlsl_value method_call(const struct method_call *call);

// `resource[index]`, or with a `level`, `resource.mips[level][index]`.
struct hlsl_value method_index(struct builder *ir, struct hlsl_value resource,
                               struct hlsl_value index, const struct hlsl_value *level);

// `resource.Length`
struct hlsl_value method_length(struct builder *ir, struct hlsl_value resource);

// What follows is for the files that hold the methods of each class of resource.

// Fails unless the call has from `least` to `most` arguments.
void method_require(const struct method_call *call, size_t least, size_t most);
_Noreturn void method_fail(const struct method_call *call);

// Stores in an `out` argument.
void method_give(const struct method_call *call, size_t index, struct hlsl_value value);

// Sets the argument at `index`, if there is one, to the status of a tiled resource that is whole.
void method_give_status(const struct method_call *call, size_t index);

struct hlsl_value buffer_method(const struct method_call *call);
struct hlsl_value buffer_element(struct builder *ir, struct hlsl_value buffer,
                                 struct hlsl_value index);
struct hlsl_value buffer_length(struct builder *ir,
                                struct hlsl_value buffer); // in elements or words

struct hlsl_value bytes_method(const struct method_call *call);

struct hlsl_value texture_method(const struct method_call *call);
struct hlsl_value texture_texel(struct builder *ir, struct hlsl_value texture,
                                struct hlsl_value position, const struct hlsl_value *level);
struct hlsl_value texture_size(struct builder *ir, struct hlsl_value texture, uint32_t level);

uint32_t texture_coordinates(const struct resource_type *kind); // with the layer

// Emits an OpImageQuery instruction. `level` is 0 if it takes none.
struct hlsl_value texture_query(struct builder *ir, struct hlsl_value texture, SpvOp op,
                                uint32_t components, uint32_t level);

struct hlsl_value texture_sample(const struct method_call *call, bool has_gradients);
struct hlsl_value texture_compare(const struct method_call *call, bool has_level);
struct hlsl_value texture_gather(const struct method_call *call, const char *suffix);
