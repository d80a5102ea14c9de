// Chooses one of a module's entry points.
#include "server/compile/passes/passes.h"

enum {
    ENTRY_MODEL,
    ENTRY_FUNCTION,
    ENTRY_NAME
};

enum status entry_list_kernels(const struct module *module, string_list *names, struct error *error)
{
    for (const struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpEntryPoint &&
            item->operands[ENTRY_MODEL] == SpvExecutionModelGLCompute) {
            *arena_push(module->arena, names) = instruction_string(item, ENTRY_NAME);
        }
    }
    if (names->count == 0) {
        return error_set(error, STATUS_BAD_SHADER, "it has no compute shader, only other stages");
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
    string_list names = {0};
    size_t chosen = 0;
    if (entry_list_kernels(&compilation->module, &names, error) ||
        request_choose_kernel(&compilation->request, compilation->arena, &names, &chosen, error) ||
        !names.items) {
        return error->status;
    }
    // Each name points into its own instruction, which tells it from another stage of that name.
    struct instruction *entry = compilation->module.first;
    while (entry->op != SpvOpEntryPoint ||
           instruction_string(entry, ENTRY_NAME) != names.items[chosen]) {
        entry = entry->next;
    }
    compilation->entry = entry;
    for (struct instruction *other = compilation->module.first; other; other = other->next) {
        bool is_mode = other->op == SpvOpExecutionMode || other->op == SpvOpExecutionModeId;
        if (is_mode && other->operands[0] != entry->operands[ENTRY_FUNCTION]) {
            module_remove(other);
        } else if (other->op == SpvOpEntryPoint && other != entry) {
            module_remove(other);
            compilation->has_other_entries = true;
        }
    }
    compilation->interface.name = names.items[chosen];
    rename_to_main(&compilation->module, entry);
    return STATUS_OK;
}
