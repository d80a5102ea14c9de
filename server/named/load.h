// Brings a durable object in from the disk, when it is first wanted.
#pragma once

#include "server/named/catalog.h"

// Succeeds once `named` has its resource or its source. Until then it returns STATUS_BUSY.
enum status load_require(struct named *named, struct waiter *waiter, struct error *error);
