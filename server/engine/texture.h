// What is particular to those buffers that are textures.
#pragma once

#include "server/engine/buffer.h"

// Reads the rest of a request for a texture whose kind and format are set, and works out its size.
enum status texture_read(struct buffer *texture, const msgpack_object *message,
                         struct error *error);

// Reads the box of a range, which by default is the whole texture.
enum status texture_read_box(const struct buffer *texture, const msgpack_object *range,
                             struct gpu_box *box, struct error *error);

uint64_t texture_box_bytes(const struct buffer *texture, const struct gpu_box *box);
