// Puts a job in order with the others that use a resource, without moving a byte.
#pragma once

#include "server/job/job.h"

// Adds a use that no command has.
void touch_use(struct job *job, struct use use);
