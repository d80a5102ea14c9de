// Sites, notes and other helpers that several checks use.
#include "server/compile/sanitize/state.h"

enum {
    MOST_NOTES = 32,
    MOST_LEAVES = 256, // each costs a few instructions
};

struct location state_locate(const struct state *state, const struct instruction *instruction)
{
    if (instruction && instruction->location.file) {
        return instruction->location;
    }
    return (struct location){state->compilation->request.files.items[0].name};
}

static struct site *find_site(struct state *state, const struct site *wanted)
{
    for (size_t i = state->sites.count; i--;) {
        struct site *site = &state->sites.items[i];
        if (site->check == wanted->check && site->location.line == wanted->location.line &&
            strcmp(site->location.file, wanted->location.file) == 0 &&
            strcmp(site->message, wanted->message) == 0) {
            return site;
        }
    }
    struct site *site = arena_push(state->arena, &state->sites);
    *site = *wanted;
    site->count = emit_variable(&state->emitter, state->emitter.uint);
    memset(site->details, 0, sizeof site->details);
    return site;
}

void state_check(struct state *state, struct site site, uint32_t failed)
{
    if (failed == NEVER) {
        return;
    }
    struct emitter *emitter = &state->emitter;
    struct site *kept = find_site(state, &site);
    uint32_t zero = emit_number(emitter, 0);
    uint32_t count = emit_load(emitter, kept->count);
    uint32_t step = emit_select(emitter, failed, emit_number(emitter, 1), zero);
    emit_store(emitter, kept->count, emit_uint(emitter, SpvOpIAdd, count, step));
    uint32_t is_first = emit_and(emitter, failed, emit_test(emitter, SpvOpIEqual, count, zero));
    for (size_t i = 0; i < SITE_DETAILS; i++) {
        if (!site.details[i]) {
            continue;
        }
        if (!kept->details[i]) {
            kept->details[i] = emit_variable(emitter, emitter->uint);
        }
        uint32_t old = emit_load(emitter, kept->details[i]);
        emit_store(emitter, kept->details[i], emit_select(emitter, is_first, site.details[i], old));
    }
}

void state_note(struct state *state, const struct instruction *at, const char *sentence)
{
    struct location location = state_locate(state, at);
    const char *note = location.line ? arena_print(state->arena, "%s:%u: %s", location.file,
                                                   location.line, sentence)
                                     : arena_print(state->arena, "%s: %s", location.file, sentence);
    if (state->notes.count < MOST_NOTES && !string_list_has(&state->notes, note)) {
        *arena_push(state->arena, &state->notes) = note;
    }
}

struct instruction *state_go_before_kernel(struct state *state)
{
    struct instruction *place = state->emitter.place;
    emit_at_end(&state->emitter, library_function(&state->library, "before_kernel"));
    return place;
}

uint32_t state_resource_info(struct state *state, struct memory *memory, uint32_t half)
{
    struct emitter *emitter = &state->emitter;
    if (!memory->info) {
        struct instruction *place = state_go_before_kernel(state);
        uint32_t info = library_call(&state->library, "resource_info",
                                     IDS(emit_number(emitter, memory->index)));
        memory->info = emit_variable(emitter, module_definition(state->module, info)->type);
        emit_store(emitter, memory->info, info);
        emitter->place = place;
    }
    return emit_extract(emitter, emit_load(emitter, memory->info), half);
}

static bool add_leaves(struct state *state, leaf_list *leaves, uint32_t value, struct path path)
{
    const struct instruction *type = module_type_of(state->module, value);
    if (type_is_scalar(type)) {
        *arena_push(state->arena, leaves) = (struct leaf){value, path};
    }
    for (uint32_t i = 0; i < type_part_count(state->module, type); i++) {
        if (leaves->count == MOST_LEAVES ||
            !add_leaves(state, leaves, emit_extract(&state->emitter, value, i),
                        path_into(path, i))) {
            return false;
        }
    }
    return true;
}

leaf_list state_leaves(struct state *state, const struct instruction *at, uint32_t value)
{
    leaf_list leaves = {0};
    if (!add_leaves(state, &leaves, value, (struct path){0})) {
        state_note(state, at,
                   arena_print(state->arena, "only the first %d numbers of this value are checked",
                               MOST_LEAVES));
    }
    return leaves;
}
