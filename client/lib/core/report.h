// Reports: what a run's kernels printed, what the sanitizer found, and how long each step took.
#pragma once

#include <kiln/kiln.h>

#include "proto/message.h"

// Reads a `report` frame's message. The caller gets one reference, or NULL.
const kiln_report *report_parse(const msgpack_object *message, struct error *error);

// Gives a result its report, which may be NULL. A finding turns a success into KILN_FINDING.
void report_attach(kiln_result *result, const kiln_report *report);
