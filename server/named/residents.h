// Remembers the names of resident buffers, as empty files `resident/OWNER@NAME` in the state
// folder, so that the next engine knows which names their owners have lost.
//
// The files are not synced, and a failure to write one is only logged: no data depends on them.
#pragma once

#include "server/named/catalog.h"

// Lists the lost names in their owners' directories. Call it after object_store_open.
void residents_find_lost(struct catalog *catalog);

// Both are slow, and for any thread.
void residents_add(const struct place *place);
void residents_remove(const struct place *place);
