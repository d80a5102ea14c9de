// Removes what does not change a kernel's meaning, so that no later pass need know of it.
#include "server/compile/passes/passes.h"

static bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

// An import that is removed already was one of these too.
static bool is_non_semantic(const struct instruction *import)
{
    return import->op == SpvOpNop || starts_with(instruction_string(import, 0), "NonSemantic.");
}

static bool is_needless(const struct module *module, const struct instruction *instruction)
{
    switch (instruction->op) {
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpString:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpModuleProcessed:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorateString:
        return true;
    case SpvOpExtension:
        return starts_with(instruction_string(instruction, 0), "SPV_GOOGLE_") ||
               starts_with(instruction_string(instruction, 0), "SPV_KHR_non_semantic_info");
    case SpvOpExtInstImport:
        return is_non_semantic(instruction);
    case SpvOpExtInst:
        return is_non_semantic(module_definition(module, instruction->operands[0]));
    default:
        return false;
    }
}

enum status pass_strip(struct compilation *compilation, struct error *error)
{
    struct module *module = &compilation->module;
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpDecorationGroup) {
            return error_set(error, STATUS_UNSUPPORTED,
                             "it has decoration groups, which are deprecated: remove them with "
                             "spirv-opt --flatten-decorations");
        }
        if (is_needless(module, item)) {
            module_remove(item);
        }
    }
    for (struct instruction *note = module->first; note; note = note->next) {
        if (instruction_is_note(note) &&
            module_definition(module, note->operands[0])->op == SpvOpNop) {
            module_remove(note);
        }
    }
    return STATUS_OK;
}
