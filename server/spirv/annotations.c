// Reads and edits annotations: the names and decorations of a module's ids.
#include "server/spirv/module.h"

#include <string.h>

bool instruction_is_annotation(const struct instruction *instruction)
{
    return instruction->op == SpvOpName || instruction->op == SpvOpMemberName ||
           instruction->op == SpvOpDecorate || instruction->op == SpvOpMemberDecorate;
}

const char *module_name(const struct module *module, uint32_t id, uint32_t member)
{
    for (struct instruction *annotation = module->ids.items[id].annotations; annotation;
         annotation = annotation->next_annotation) {
        if (member == WHOLE
                ? annotation->op == SpvOpName
                : annotation->op == SpvOpMemberName && annotation->operands[1] == member) {
            const char *name = instruction_string(annotation, member == WHOLE ? 1 : 2);
            return *name ? name : NULL;
        }
    }
    return NULL;
}

static struct instruction *find_decoration(const struct module *module, uint32_t id,
                                           uint32_t member, SpvDecoration decoration)
{
    for (struct instruction *annotation = module->ids.items[id].annotations; annotation;
         annotation = annotation->next_annotation) {
        if (member == WHOLE
                ? annotation->op == SpvOpDecorate && annotation->operands[1] == decoration
                : annotation->op == SpvOpMemberDecorate && annotation->operands[1] == member &&
                      annotation->operands[2] == decoration) {
            return annotation;
        }
    }
    return NULL;
}

bool module_is_decorated(const struct module *module, uint32_t id, uint32_t member,
                         SpvDecoration decoration)
{
    return find_decoration(module, id, member, decoration) != NULL;
}

uint32_t module_decoration(const struct module *module, uint32_t id, uint32_t member,
                           SpvDecoration decoration)
{
    const struct instruction *annotation = find_decoration(module, id, member, decoration);
    return annotation ? annotation->operands[annotation->count - 1] : 0;
}

void module_undecorate(struct module *module, uint32_t id, uint32_t member,
                       SpvDecoration decoration)
{
    struct instruction *annotation;
    while ((annotation = find_decoration(module, id, member, decoration))) {
        module_remove(annotation);
    }
}

// Appends to the module's decorations, which end where its types begin.
static void add_decoration(struct module *module, SpvOp op, const struct operand *operands,
                           size_t count)
{
    struct instruction *place = module->first;
    while (place->op < SpvOpTypeVoid || place->op > SpvOpTypeForwardPointer) {
        place = place->next;
    }
    module_emit(module, place, op, 0, operands, count);
}

void module_decorate(struct module *module, uint32_t id, uint32_t member, SpvDecoration decoration)
{
    module_undecorate(module, id, member, decoration);
    if (member == WHOLE) {
        add_decoration(module, SpvOpDecorate, OPERANDS(ID(id), LITERAL(decoration)));
    } else {
        add_decoration(module, SpvOpMemberDecorate,
                       OPERANDS(ID(id), LITERAL(member), LITERAL(decoration)));
    }
}

void module_set_binding(struct module *module, uint32_t id, uint32_t binding)
{
    module_decorate_number(module, id, SpvDecorationDescriptorSet, 0);
    module_decorate_number(module, id, SpvDecorationBinding, binding);
}

void module_decorate_number(struct module *module, uint32_t id, SpvDecoration decoration,
                            uint32_t number)
{
    module_undecorate(module, id, WHOLE, decoration);
    add_decoration(module, SpvOpDecorate, OPERANDS(ID(id), LITERAL(decoration), LITERAL(number)));
}
