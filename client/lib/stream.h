// Streams: one request whose replies are frames.
#pragma once

#include <kiln/kiln.h>

#include "proto/message.h"

// Where the `size` bytes of the coming frame's `index`-th read go. NULL if they were not asked for.
uint8_t *stream_place_data(kiln_stream *stream, uint64_t index, size_t size, struct error *error);

// Delivers the frame that a tick ends, and grants credit for more.
enum status stream_take_tick(kiln_stream *stream, const msgpack_object *tick, struct error *error);
