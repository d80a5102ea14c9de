// The steps of a job file. They are parsed, then linked to kernels, which gives the resources their
// types, and completed once the resources are created.
#pragma once

#include "client/cli/jobfile/plan.h"

enum status steps_parse(struct plan *plan);
enum status steps_link(struct plan *plan);
enum status steps_complete(struct plan *plan);
