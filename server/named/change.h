// Changes to the catalog. One that touches a durable object goes to disk first, and takes effect
// only if that succeeds.
//
// Each of these succeeds or fails at once, or returns STATUS_BUSY and fulfils the waiter's request
// later. The caller has seen to it that no other task is at work on the place.
#pragma once

#include "server/named/catalog.h"

// Lists a new entry, which has a source if `resource` is NULL.
enum status change_publish(struct waiter *waiter, struct named *named, struct resource *resource,
                           struct error *error);

// An entry that is not listed stands for a lost name, which is forgotten.
enum status change_remove(struct waiter *waiter, struct named *named, struct error *error);

// Takes the grants, and leaves them empty.
enum status change_share(struct waiter *waiter, struct named *named, struct grants *grants,
                         struct error *error);
