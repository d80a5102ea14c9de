// Passes a method or an index to the file for its class of resource.
#include "server/compile/hlsl/intrinsics/methods.h"

void method_fail(const struct method_call *call)
{
    builder_fail(call->ir, "%s has no method '%s'", type_name(call->ir, call->resource.type),
                 call->name);
}

void method_require(const struct method_call *call, size_t least, size_t most)
{
    if (call->count < least || call->count > most) {
        builder_fail(call->ir, "%s of %s cannot take %zu arguments", call->name,
                     type_name(call->ir, call->resource.type), call->count);
    }
}

void method_give(const struct method_call *call, size_t index, struct hlsl_value value)
{
    place_store(call->ir, place_again(call->arguments[index]), value);
}

void method_give_status(const struct method_call *call, size_t index)
{
    if (index < call->count) {
        method_give(call, index, value_integer(call->ir, BASE_UINT, 1));
    }
}

// What stands for an element of a resource that only other stages have.
static struct hlsl_value refuse_graphics(struct builder *ir, struct hlsl_value resource)
{
    builder_refuse(ir, 0, "a kernel cannot use a %s", resource.type.resource->name);
    return place_declare(ir, *resource.type.element, SpvStorageClassFunction, 0, NULL);
}

struct hlsl_value method_call(const struct method_call *call)
{
    switch (call->resource.type.resource->class) {
    case CLASS_TEXTURE:
        return texture_method(call);
    case CLASS_STRUCTURED:
    case CLASS_APPEND:
    case CLASS_CONSUME:
        return buffer_method(call);
    case CLASS_BYTES:
        return bytes_method(call);
    case CLASS_GRAPHICS:
        return refuse_graphics(call->ir, call->resource);
    default:
        method_fail(call);
    }
}

struct hlsl_value method_index(struct builder *ir, struct hlsl_value resource,
                               struct hlsl_value index, const struct hlsl_value *level)
{
    const struct resource_type *kind = resource.type.resource;
    if (kind->class == CLASS_GRAPHICS) {
        return refuse_graphics(ir, resource);
    }
    if (level &&
        (kind->class != CLASS_TEXTURE || kind->is_writable || kind->dimension == SpvDimBuffer)) {
        builder_fail(ir, "%s has no mip levels", type_name(ir, resource.type));
    }
    if (kind->class == CLASS_TEXTURE) {
        return texture_texel(ir, resource, index, level);
    }
    if (kind->class != CLASS_STRUCTURED) {
        builder_fail(ir, "%s cannot be indexed", type_name(ir, resource.type));
    }
    return buffer_element(ir, resource, index);
}

struct hlsl_value method_length(struct builder *ir, struct hlsl_value resource)
{
    enum resource_class class = resource.type.resource->class;
    if (class != CLASS_TEXTURE && class != CLASS_STRUCTURED) {
        builder_fail(ir, "%s has no Length", type_name(ir, resource.type));
    }
    return class == CLASS_TEXTURE ? texture_size(ir, resource, 0) : buffer_length(ir, resource);
}
