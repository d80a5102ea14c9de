// What the daemon is to compile, as a message says it.
#pragma once

#include <kiln/kiln.h>

#include "proto/writer.h"

enum {
    SHADER_SOURCE_FIELDS = 3
};

struct language {
    const char *name;          // on the wire
    const char *extensions[3]; // ends in NULL
    bool is_text;
};

struct shader {
    struct writer fields; // entries of a map, without its head
    const char *entry;    // the caller's, or NULL
    const char *sanitize; // likewise
    bool is_named;
};

const struct language *shader_language(const kiln_kernel_desc *desc, struct error *error);

// Writes SHADER_SOURCE_FIELDS entries of a map: the language, the defines and the files.
void shader_write_source(struct writer *writer, const kiln_kernel_desc *desc, struct error *error);

// Reads the files, once. Call shader_free even after a failure.
enum status shader_gather(struct shader *shader, const kiln_kernel_desc *given,
                          struct error *error);

// Writes a map, to which the caller adds `extra` more entries.
void shader_write(struct writer *writer, const struct shader *shader, size_t extra);

void shader_free(struct shader *shader);
