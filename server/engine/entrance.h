// Lets clients in: those on a Unix socket by their credentials, and those on TCP by a token.
#pragma once

#include "proto/error.h"

struct engine;

// Starts accepting on the engine's sockets, and sets engine->entrance.
enum status entrance_open(struct engine *engine, struct error *error);

struct tokens *entrance_tokens(struct engine *engine);

// Lets no more in. Handles that are still open are closed with the rest of the loop's.
void entrance_stop(struct engine *engine);

// After the loop has ended.
void entrance_free(struct engine *engine);
