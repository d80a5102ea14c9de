// A buffer's or a texture's description, as the requests `buffer` and `open` and the stored labels
// give it.
#pragma once

#include "proto/writer.h"
#include "server/resource/resource.h"

// Makes the resource that a description asks for, unless that would pass the limit of `account`,
// which may be NULL. The caller charges it. `memfd` is the memory of a shared buffer, or -1.
// The caller gets one reference, or NULL after a failure, which may be STATUS_BUSY.
struct resource *description_create(struct device *device, struct waiter *waiter,
                                    const msgpack_object *description, int memfd,
                                    const struct account *account, struct error *error);

void description_write(struct resource *resource, struct writer *writer);
