// Removes what does not change a kernel's meaning, so that no later pass need know of it.
#include "server/compile/common/debug_calls.h"
#include "server/compile/passes/passes.h"

// An import that is OpNop by now was non-semantic, since this pass removes no other kind.
static bool is_non_semantic(const struct instruction *import)
{
    return import->op == SpvOpNop || (after_prefix(instruction_string(import, 0), "NonSemantic.") &&
                                      !instruction_is_for_debug_calls(import));
}

static bool is_strippable(const struct module *module, const struct instruction *instruction)
{
    switch (instruction->op) {
    case SpvOpSource:
    case SpvOpSourceContinued:
    case SpvOpSourceExtension:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpModuleProcessed:
    case SpvOpDecorateId:
    case SpvOpDecorateString:
    case SpvOpMemberDecorateString:
        return true;
    case SpvOpExtension:
        return after_prefix(instruction_string(instruction, 0), "SPV_GOOGLE_");
    case SpvOpExtInstImport:
        return is_non_semantic(instruction);
    case SpvOpExtInst:
        return is_non_semantic(module_definition(module, instruction->operands[0]));
    default:
        return false;
    }
}

// A line is kept past the end of its block, since compilers do not repeat it for the next.
static void read_locations(const struct compilation *compilation)
{
    const struct module *module = &compilation->module;
    struct location location = {0};
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpLine) {
            const char *name = instruction_string(module_definition(module, item->operands[0]), 0);
            const struct source_file *file = request_take_label(&compilation->request, &name);
            location = (struct location){file ? file->name : name, item->operands[1]};
        } else if (item->op == SpvOpNoLine || item->op == SpvOpFunctionEnd) {
            location = (struct location){0};
        }
        item->location = location;
    }
}

enum status pass_strip(struct compilation *compilation, struct error *error)
{
    struct module *module = &compilation->module;
    module_read_hints(module);
    read_locations(compilation);
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpDecorationGroup) {
            return error_set(error, STATUS_UNSUPPORTED,
                             "it has decoration groups, which are deprecated: remove them with "
                             "spirv-opt --flatten-decorations");
        }
        if (is_strippable(module, item)) {
            module_remove(item);
        }
    }
    for (struct instruction *annotation = module->first; annotation;
         annotation = annotation->next) {
        if (instruction_is_annotation(annotation) &&
            module_definition(module, annotation->operands[0])->op == SpvOpNop) {
            module_remove(annotation);
        }
    }
    return STATUS_OK;
}
