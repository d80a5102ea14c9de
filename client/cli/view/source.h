// A buffer, a texture or a draw that the page can show. The page gets raw elements and a
// description of their layout, and makes pictures and tables of them itself.
#pragma once

#include <jansson.h>

#include "client/cli/array/ndarray.h"
#include "client/cli/core/command.h"

struct source {
    json_t *about;       // what the page is told: its name, layout and first settings
    kiln_buffer *buffer; // borrowed; NULL if it can only be drawn
    uint64_t header, stride;
    bool is_appended;     // its counter says how many elements are in use
    bool holds_positions; // each element starts with x, y and z, as float32

    // Adds a `draw` step that has all but its target and its camera. NULL if it cannot be drawn.
    kiln_step *(*record_draw)(const struct source *source, kiln_job *job);
    void *owner;         // these two are for `record_draw`,
    const void *subject; // and for whoever keeps `buffer` up to date
};

// The answer to a page's request for a source.
struct reply {
    json_t *shown; // describes `data`
    uint8_t *data;
    size_t size;
};

// These describe `source->buffer`. `shape` may have no axes.
void source_describe_texture(struct source *source, struct error *error);
void source_describe_elements(struct source *source, const kiln_resource *element,
                              struct shape shape, struct error *error);
void source_describe_array(struct source *source, const struct ndarray *label, struct error *error);

// A `record_draw` for a source that holds positions.
kiln_step *source_draw_positions(const struct source *source, kiln_job *job);

// Reads the elements from `first`, at most `count` of them, of the level `mip`.
enum status source_read(struct invocation *call, const struct source *source, json_t *request,
                        struct reply *reply);
