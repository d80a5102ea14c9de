// What a kernel is compiled from: the fields that `kernel`, `entries` and a named kernel share.
#pragma once

#include "proto/message.h"
#include "proto/writer.h"
#include "server/base/task.h"

enum source_field {
    SOURCE_LANGUAGE,
    SOURCE_FILES,
    SOURCE_ENTRY,
    SOURCE_DEFINES,
    SOURCE_CONSTANTS,
    SOURCE_SANITIZE,
    SOURCE_FIELDS
};

struct source {
    const msgpack_object *fields[SOURCE_FIELDS]; // NULL where missing
    bool is_named;
};

enum status source_read(struct source *source, const msgpack_object *message, struct error *error);

// Adds what a request chooses of a named kernel: only what its publisher left open.
enum status source_complete(struct source *source, const msgpack_object *message, struct text name,
                            struct error *error);

void source_write(const struct source *source, struct writer *writer);
struct text source_file_name(const struct source *source);

// Equal keys compile to the same reply.
struct task_key source_key(const struct source *source, uint8_t request_type);

// Stays the same when files are only renamed.
uint64_t source_fingerprint(const struct source *source);
