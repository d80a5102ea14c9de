// What a kernel is compiled from: the fields that `kernel`, `entries` and a named kernel share.
#pragma once

#include "proto/writer.h"
#include "server/engine/client.h"

enum source_field {
    SOURCE_LANGUAGE,
    SOURCE_FILES,
    SOURCE_ENTRY,
    SOURCE_DEFINES,
    SOURCE_CONSTANTS,
    SOURCE_FIELDS
};

struct source {
    const msgpack_object *fields[SOURCE_FIELDS]; // NULL where missing
    bool is_named;
};

enum status source_read(struct source *source, const msgpack_object *message, struct error *error);

// The source that a request brings, or names. May return STATUS_BUSY.
enum status source_of_request(struct source *source, const struct request *request,
                              struct error *error);

void source_write(const struct source *source, struct writer *writer);
struct text source_file_name(const struct source *source);

// Equal keys compile to the same reply.
struct chore_key source_key(const struct source *source, uint8_t request_type);

// Stays the same when files are only renamed.
uint64_t source_fingerprint(const struct source *source);
