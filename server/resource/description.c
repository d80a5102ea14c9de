// A buffer's or a texture's description.
#include "server/resource/description.h"

#include "server/resource/buffer.h"
#include "server/resource/sampler.h"
#include "server/resource/texture.h"

static struct resource *create_buffer(struct device *device, struct waiter *waiter,
                                      const msgpack_object *description, int memfd,
                                      const struct account *account, struct error *error)
{
    enum texel_format format = value_texel_format(message_field(description, "format"), error);
    uint64_t size = value_uint(message_field(description, "size"), UINT64_MAX, error);
    if (memfd >= 0) {
        resource_check_dedicated(device, account, size, error);
    }
    struct buffer *buffer = error->status || account_check(account, size, error)
                                ? NULL
                                : buffer_create(device, waiter, size, memfd, error);
    if (buffer) {
        buffer->format = format;
    }
    return (struct resource *)buffer;
}

static struct resource *create_texture(struct device *device, struct waiter *waiter,
                                       const msgpack_object *description,
                                       const struct account *account, struct error *error)
{
    struct gpu_image_desc desc;
    struct sampler sampler = value_sampler(message_field(description, "sampler"), error);
    if (texture_read_desc(device, description, &desc, error) ||
        resource_check_dedicated(device, account, texture_mip_offset(&desc, desc.mips), error)) {
        return NULL;
    }
    struct texture *texture = texture_create(device, waiter, &desc, error);
    if (texture) {
        texture->sampler = sampler;
    }
    return (struct resource *)texture;
}

static enum status read_label(struct resource *resource, const msgpack_object *description,
                              struct error *error)
{
    resource->stride = value_uint_or(message_field(description, "stride"), 0, UINT32_MAX, error);
    struct value shape = message_field(description, "shape");
    resource->axes = value_array(shape, LIMIT_SHAPE_AXES, error).size;
    for (uint32_t i = 0; i < resource->axes; i++) {
        resource->shape[i] = value_uint(message_item(shape.object, i, "shape"), UINT64_MAX, error);
    }
    struct text type = value_text_or(message_field(description, "type"), "", error);
    if (type.size > LIMIT_TYPE_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "'type' has %zu bytes, over the limit of %d",
                         type.size, LIMIT_TYPE_BYTES);
    }
    resource->type = strndup(type.data, type.size);
    return resource->type ? error->status : error_no_memory(error);
}

struct resource *description_create(struct device *device, struct waiter *waiter,
                                    const msgpack_object *description, int memfd,
                                    const struct account *account, struct error *error)
{
    bool is_texture = value_texture_kind(message_field(description, "texture"), error);
    if (is_texture && memfd >= 0) {
        error_set(error, STATUS_INVALID, "a texture cannot be shared");
    }
    struct resource *resource =
        is_texture ? create_texture(device, waiter, description, account, error)
                   : create_buffer(device, waiter, description, memfd, account, error);
    if (resource && read_label(resource, description, error)) {
        object_release(resource);
        return NULL;
    }
    return resource;
}

void description_write(struct resource *resource, struct writer *writer)
{
    const struct texture *texture = texture_of(resource);
    enum texel_format format = texture ? texture->desc.format : buffer_of(resource)->format;
    writer_map(writer, 4 + (format ? 1 : 0) + (texture ? 3 + TEXTURE_KIND_FIELDS : 0));
    writer_field_uint(writer, "size",
                      texture ? texture_mip_offset(&texture->desc, 1) : resource->size);
    writer_field_uint(writer, "stride", resource->stride);
    writer_field_string(writer, "type", resource->type);
    writer_field_array(writer, "shape", resource->axes);
    for (uint32_t i = 0; i < resource->axes; i++) {
        writer_uint(writer, resource->shape[i]);
    }
    if (format) {
        writer_field_string(writer, "format", texel_info(format)->name);
    }
    if (texture) {
        texture_kind_write(writer, texture->desc.kind);
        writer_field_uint(writer, "mips", texture->desc.mips);
        writer_field_array(writer, "extent", 3);
        for (int axis = 0; axis < 3; axis++) {
            writer_uint(writer, texture->desc.extent[axis]);
        }
        char sampler[SAMPLER_NAME_BYTES];
        writer_field_string(writer, "sampler", sampler_name(texture->sampler, sampler));
    }
}
