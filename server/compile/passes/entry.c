// Chooses one of a module's entry points.
#include "server/compile/passes/passes.h"

enum {
    ENTRY_MODEL,
    ENTRY_FUNCTION,
    ENTRY_NAME
};

static enum status find_entry(struct compilation *compilation, struct error *error)
{
    struct text wanted = compilation->request.entry;
    const char *kernels = "";
    size_t matches = 0;
    for (struct instruction *entry = compilation->module.first; entry; entry = entry->next) {
        if (entry->op != SpvOpEntryPoint ||
            entry->operands[ENTRY_MODEL] != SpvExecutionModelGLCompute) {
            continue;
        }
        const char *name = instruction_string(entry, ENTRY_NAME);
        if (strlen(kernels) < sizeof error->message) {
            kernels =
                arena_print(compilation->arena, "%s%s%s", kernels, *kernels ? ", " : "", name);
        }
        if (wanted.size == 0 || text_is(wanted, name)) {
            compilation->entry = entry;
            matches++;
        }
    }
    if (matches > 1) {
        return error_set(error, STATUS_INVALID, "it has several kernels, so name one of: %s",
                         kernels);
    }
    if (matches == 0 && !*kernels) {
        return error_set(error, STATUS_BAD_SHADER, "it has no compute shader, only other stages");
    }
    if (matches == 0) {
        return error_set(error, STATUS_NOT_FOUND, "it has no kernel '%.*s', only: %s",
                         TEXT_ARGUMENTS(wanted), kernels);
    }
    return STATUS_OK;
}

static void rename_to_main(struct module *module, struct instruction *entry)
{
    static const char name[8] = "main";
    struct operand *operands = arena_allocate(module->arena, entry->count + 1, sizeof *operands);
    operands[ENTRY_MODEL] = LITERAL(entry->operands[ENTRY_MODEL]);
    operands[ENTRY_FUNCTION] = ID(entry->operands[ENTRY_FUNCTION]);
    size_t count = ENTRY_NAME + sizeof name / sizeof(uint32_t);
    for (uint32_t i = ENTRY_NAME; i < entry->count; i++) {
        if (entry->is_id[i]) {
            operands[count++] = ID(entry->operands[i]);
        }
    }
    module_rewrite(module, entry, SpvOpEntryPoint, operands, count);
    memcpy(&entry->operands[ENTRY_NAME], name, sizeof name);
}

enum status pass_choose_entry(struct compilation *compilation, struct error *error)
{
    if (find_entry(compilation, error)) {
        return error->status;
    }
    struct instruction *entry = compilation->entry;
    for (struct instruction *other = compilation->module.first; other; other = other->next) {
        bool is_mode = other->op == SpvOpExecutionMode || other->op == SpvOpExecutionModeId;
        if (is_mode && other->operands[0] != entry->operands[ENTRY_FUNCTION]) {
            module_remove(other);
        } else if (other->op == SpvOpEntryPoint && other != entry) {
            module_remove(other);
            compilation->has_other_entries = true;
        }
    }
    compilation->interface.name =
        arena_print(compilation->arena, "%s", instruction_string(entry, ENTRY_NAME));
    rename_to_main(&compilation->module, entry);
    return STATUS_OK;
}
