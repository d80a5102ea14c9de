// The requests about named objects.
#pragma once

#include "server/session/client.h"

request_fn named_publish_request;
request_fn named_open_request;
request_fn named_remove_request;
request_fn named_list_request;
request_fn named_share_request;
request_fn named_stat_request;

// Unpacks a named kernel's source, to live as long as the request. May return STATUS_BUSY.
enum status named_source(const struct request *request, struct text name, msgpack_object *source,
                         struct error *error);
