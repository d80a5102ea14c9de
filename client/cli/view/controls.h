// The page's controls for a job's parameters. Steps that give a parameter the same value share a
// control. Its id is made of that name and value, so a change lasts through a reload unless the
// job file has changed the value too. A job that uses $time has a control for its timestep.
#pragma once

#include "client/cli/jobfile/plan.h"

// One parameter of one step.
struct control_target {
    json_t *control;   // borrowed
    struct step *step; // NULL for the timestep
    const char *name;
    kiln_type type;
    union number *numbers; // room for its values; NULL for text
};

// Zero has none.
struct controls {
    struct plan *plan;
    json_t *all; // by id
    ARRAY(struct control_target) targets;
};

// Finds the plan's parameters, and gives them the values in `edits`.
enum status controls_gather(struct controls *controls, struct plan *plan, json_t *edits);

// Changes the steps' parameters to a text or a list of numbers, unless that does not fit.
enum status controls_set(struct controls *controls, const char *id, json_t *value,
                         struct error *error);

void controls_free(struct controls *controls);
