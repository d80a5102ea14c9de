// The parameters of a step, gathered from the file's `set`, the step's, and the command line.
#pragma once

#include "client/cli/jobfile/plan.h"

enum status parameters_parse_overrides(struct plan *plan);

// `own` is the step's `set`, or NULL. `interface` is NULL for a built-in.
enum status parameters_gather(struct plan *plan, const struct node *own,
                              const kiln_interface *interface, struct parameter_list *parameters);

// The parameter of that name, or NULL.
struct parameter *parameters_find(const struct parameter_list *parameters, const char *name);

// Refuses a name in the file's `set`, or in a --set, that no step has.
enum status parameters_check_known(struct plan *plan);
