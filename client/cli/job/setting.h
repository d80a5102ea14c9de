// The parameters of a step, gathered from the file's `set`, the step's, and the command line.
#pragma once

#include "client/cli/job/plan.h"
#include "client/cli/values.h"

enum setting_kind {
    SETTING_NUMBERS,
    SETTING_TEXT,
    SETTING_FRAME,
    SETTING_TIME,
    SETTING_INDEX,
};

struct setting {
    const char *name;
    enum setting_kind kind;
    const char *text;
    kiln_type type;
    union number *numbers;
    size_t count;
};

struct settings_list {
    ARRAY(struct setting) list;
};

// One --set.
struct override {
    struct setting setting;
    struct values values;
    bool known; // to some step
};

enum status settings_parse_overrides(struct plan *plan);

// `own` is the step's `set`, or NULL. `interface` is NULL for a built-in.
enum status settings_gather(struct plan *plan, const struct node *own,
                            const kiln_interface *interface, struct settings_list *settings);

// The setting of that name, or NULL.
struct setting *settings_find(const struct settings_list *settings, const char *name);

// Refuses a name in the file's `set`, or in a --set, that no step has.
enum status settings_check_known(struct plan *plan);
