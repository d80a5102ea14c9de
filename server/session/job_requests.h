// The requests that run jobs, prepare them and cancel them.
#pragma once

#include "server/session/client.h"

request_fn run_job_request;
request_fn run_prepare_request;
request_fn run_prepared_request;
request_fn run_record_request;
request_fn run_cancel_request;
