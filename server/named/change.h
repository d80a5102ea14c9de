// Changes to the catalog. One that touches a durable object goes to disk first, and takes effect
// only if that succeeds.
//
// Each of these replies if it succeeds at once. Otherwise it fails, or returns STATUS_BUSY and
// fulfils the request later. The caller has seen to it that no other chore is at work on the place.
#pragma once

#include "server/engine/buffer.h"
#include "server/named/catalog.h"

// Lists a new entry, which has a source if `buffer` is NULL.
enum status change_publish(const struct request *request, struct named *named,
                           struct buffer *buffer, struct error *error);

enum status change_remove(const struct request *request, struct named *named, struct error *error);

// Takes the grants, and leaves them empty.
enum status change_share(const struct request *request, struct named *named, struct grants *grants,
                         struct error *error);
