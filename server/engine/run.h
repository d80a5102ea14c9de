// The requests that run jobs, and prepare them.
#pragma once

#include "server/engine/client.h"

request_fn run_job_request;
request_fn run_prepare_request;
request_fn run_prepared_request;
