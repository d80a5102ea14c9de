// Reads and edits the names and decorations of a module's ids.
#include "server/compile/module.h"

#include <string.h>

bool instruction_is_note(const struct instruction *instruction)
{
    return instruction->op == SpvOpName || instruction->op == SpvOpMemberName ||
           instruction->op == SpvOpDecorate || instruction->op == SpvOpMemberDecorate;
}

const char *module_name(const struct module *module, uint32_t id, uint32_t member)
{
    for (struct instruction *note = module->ids.items[id].notes; note; note = note->next_note) {
        if (member == WHOLE ? note->op == SpvOpName
                            : note->op == SpvOpMemberName && note->operands[1] == member) {
            const char *name = instruction_string(note, member == WHOLE ? 1 : 2);
            return *name ? name : NULL;
        }
    }
    return NULL;
}

void module_rename(struct module *module, uint32_t id, uint32_t member, const char *name)
{
    size_t start = member == WHOLE ? 1 : 2;
    size_t count = start + strlen(name) / sizeof(uint32_t) + 1;
    struct operand *operands = arena_allocate(module->arena, count, sizeof *operands);
    operands[0] = ID(id);
    operands[1] = LITERAL(member == WHOLE ? 0 : member);
    for (struct instruction *note = module->ids.items[id].notes; note; note = note->next_note) {
        if (member == WHOLE ? note->op == SpvOpName
                            : note->op == SpvOpMemberName && note->operands[1] == member) {
            module_rewrite(module, note, note->op, operands, count);
            memcpy(note->operands + start, name, strlen(name) + 1);
        }
    }
}

static struct instruction *find_decoration(const struct module *module, uint32_t id,
                                           uint32_t member, SpvDecoration decoration)
{
    for (struct instruction *note = module->ids.items[id].notes; note; note = note->next_note) {
        if (member == WHOLE ? note->op == SpvOpDecorate && note->operands[1] == decoration
                            : note->op == SpvOpMemberDecorate && note->operands[1] == member &&
                                  note->operands[2] == decoration) {
            return note;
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
    const struct instruction *note = find_decoration(module, id, member, decoration);
    return note ? note->operands[note->count - 1] : 0;
}

void module_undecorate(struct module *module, uint32_t id, uint32_t member,
                       SpvDecoration decoration)
{
    struct instruction *note;
    while ((note = find_decoration(module, id, member, decoration))) {
        module_remove(note);
    }
}

// Decorations end where the types begin.
static void add_decoration(struct module *module, SpvOp op, const struct operand *operands,
                           size_t count)
{
    struct instruction *place = module->first;
    while (place->op < SpvOpTypeVoid || place->op > SpvOpTypeForwardPointer) {
        place = place->next;
    }
    module_insert_before(module, place, module_make(module, op, 0, operands, count));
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

void module_decorate_number(struct module *module, uint32_t id, SpvDecoration decoration,
                            uint32_t number)
{
    module_undecorate(module, id, WHOLE, decoration);
    add_decoration(module, SpvOpDecorate, OPERANDS(ID(id), LITERAL(decoration), LITERAL(number)));
}
