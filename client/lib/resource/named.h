// What the requests about names have in common.
#pragma once

#include "client/lib/resource/buffer.h"
#include "proto/message.h"

// Reads a buffer's description from a reply. The strings live as long as the reply.
kiln_buffer_desc named_parse_desc(kiln_client *client, const msgpack_object *map,
                                  struct error *error);
