// Lets a stage outlive the replacement of the named resources that it was prepared with.
#pragma once

#include "server/named/catalog.h"

// Makes an expanded job use `trigger` in place of whatever has had its name, and the present holder
// of each other name in place of a replaced one. They must be described alike. Failures go to
// job->error, and may be STATUS_BUSY.
enum status rebind_job(struct job *job, struct resource *trigger);
