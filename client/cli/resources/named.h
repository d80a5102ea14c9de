// What named buffers and named kernels have in common.
#pragma once

#include <jansson.h>

#include "client/cli/core/owner.h"
#include "proto/protocol.h"

enum {
    NAMED_TEXT_BYTES = OWNER_TEXT_BYTES + LIMIT_NAME_BYTES + 1
};

struct share_settings {
    const char *with;
    bool write;
    bool revoke;
};

// Rows for the option table of a command whose settings are those.
// clang-format off
#define SHARE_OPTIONS                                                                              \
    {"with", "WHO", parse_text, offsetof(struct share_settings, with),                             \
     "a user's name or number, token:NAME or everyone", .required = true},                         \
    {"revoke", NULL, parse_flag, offsetof(struct share_settings, revoke), "take the grant away"}
// clang-format on

// Buffers or kernels, and how `list` shows the details of one as text and as JSON.
struct named_type {
    kiln_named_kind kind;
    void (*print)(const kiln_named *named);
    void (*describe)(const kiln_named *named, json_t *object, struct error *error);
};

// Gives NAME or OWNER/NAME as the daemon wants it, which may be in `text`. NULL with an error.
const char *named_parse(struct invocation *call, const char *name, char text[NAMED_TEXT_BYTES]);

// Says on standard error whose object a bare name means, if it is another owner's.
void named_note_owner(struct invocation *call, kiln_named_kind kind, const char *name);

// Takes a name as people write it, which may be NAME.mipN.
enum status named_open(struct invocation *call, const char *name, kiln_buffer **buffer);

// Opens the level if the name is NAME.mipN and NAME is a texture of several. Otherwise gives NULL.
enum status named_open_mip(struct invocation *call, const char *name, kiln_buffer **level);

// As kiln_kernel_load, with that note for a named kernel.
kiln_status named_load_kernel(struct invocation *call, const kiln_kernel_desc *desc,
                              kiln_kernel **kernel);

// The `run` functions of `list`, `rm` and `share`. The command's context is a struct named_type.
enum status named_run_list(struct invocation *call);
enum status named_run_remove(struct invocation *call);
enum status named_run_share(struct invocation *call);
