// Named objects, which belong to a user and outlive connections.
#pragma once

#include "server/engine/client.h"

request_fn names_publish_request;
request_fn names_open_request;
request_fn names_remove_request;
request_fn names_list_request;

bool names_are_empty(const struct engine *engine);
void names_free(struct engine *engine);
