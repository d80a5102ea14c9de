// Tells the engine what the sanitizer has put into a kernel.
#include "server/compile/sanitize/describe.h"

#include "proto/protocol.h"
#include "server/base/arithmetic.h"
#include "server/compile/sanitize/checks.h"

// The accesses with one bit of a cell that can race with the site's, such as "a write at k.hlsl:7".
static const char *describe_others(const struct state *state, const struct site *site, size_t bit)
{
    static const char *const nouns[] = {[SIGNATURE_READ] = "a read",
                                        [SIGNATURE_ATOMIC] = "an atomic",
                                        [SIGNATURE_WRITE] = "a write"};
    const char *text = "";
    for (size_t i = bit; i < site->memory->lines.count && strlen(text) < 256; i += CELL_LINES) {
        const struct access_line *line = &site->memory->lines.items[i];
        if (line->kind != site->kind || line->kind == SIGNATURE_WRITE) {
            text = arena_print(state->arena, "%s%s%s at %s:%u", text, *text ? " or " : "",
                               nouns[line->kind], line->location.file, line->location.line);
        }
    }
    return text;
}

static void write_site(const struct state *state, const struct site *site, struct writer *writer)
{
    writer_map(writer, 8);
    writer_field_string(writer, "kind", site->check == CHECK_NOTE ? "" : check_name(site->check));
    writer_field_string(writer, "file", site->location.file);
    writer_field_uint(writer, "line", site->location.line);
    writer_field_string(writer, "subject", site->subject);
    writer_field_string(writer, "message", site->message);
    writer_field_uint(writer, "resource",
                      site->memory && site->memory->resource ? site->memory->index
                                                             : LIMIT_KERNEL_RESOURCES);
    writer_field_uint(writer, "line_bit", site->line_bit);
    writer_field_array(writer, "others", site->memory ? CELL_LINES : 0);
    for (size_t bit = 0; site->memory && bit < CELL_LINES; bit++) {
        writer_string(writer, describe_others(state, site, bit));
    }
}

static void write_resource(const struct state *state, const struct memory *memory,
                           struct writer *writer)
{
    uint64_t header_cells = 0;
    uint64_t element_cells = 1; // a texel has one
    if (memory->shape && memory->resource->kind == RESOURCE_BUFFER) {
        const struct shape *element = cells_of_element(state, memory);
        bool has_only_elements =
            element && module_pointee(state->module, memory->variable)->count == 1;
        header_cells = has_only_elements ? 0 : memory->shape->cells;
        element_cells = element ? element->cells : 0;
    }
    writer_map(writer, 4);
    writer_field_uint(writer, "shape", memory->shape ? memory->shape_number : 0);
    writer_field_uint(writer, "header_cells", smaller(header_cells, UINT32_MAX));
    writer_field_uint(writer, "element_cells", smaller(element_cells, UINT32_MAX));
    writer_field_bool(writer, "sampled", memory->is_sampled);
}

void describe_sanitizer(const struct state *state, uint32_t group_words, struct writer *writer)
{
    writer_map(writer, 5);
    writer_field_array(writer, "sites", state->sites.count);
    for (size_t i = 0; i < state->sites.count; i++) {
        write_site(state, &state->sites.items[i], writer);
    }
    writer_field_array(writer, "notes", state->notes.count);
    for (size_t i = 0; i < state->notes.count; i++) {
        writer_string(writer, state->notes.items[i]);
    }
    writer_field_array(writer, "resources", state->compilation->interface.resources.count);
    for (size_t i = 0; i < state->compilation->interface.resources.count; i++) {
        write_resource(state, state->memories.items[i], writer);
    }
    writer_field_uint(writer, "group_words", group_words);
    writer_field_bool(writer, "finds_races", state_checks(state, CHECK_RACE));
}
