// The requests that start and steer streams, stages and watches.
#pragma once

#include "server/session/client.h"

request_fn stream_request;
request_fn stream_stage_request;
request_fn stream_watch_request;
request_fn stream_credit_request;
request_fn stream_stop_request;
