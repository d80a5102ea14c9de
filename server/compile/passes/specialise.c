// Gives specialisation constants their final values, so that every check sees what will run.
//
// Several constants may share an id, and are then set together. GLSL's local_size_x_id makes one
// with no name beside the user's own.
#include "server/compile/passes/passes.h"
#include "server/compile/reflect/layout.h"
#include "server/spirv/binary.h"

enum {
    MOST_CONSTANTS = 1024
};

struct constant {
    struct instruction *instruction;
    uint32_t number;  // its SpecId
    const char *name; // or NULL
    const char *decimal;
    enum scalar type;
    bool is_set;
};

typedef ARRAY(struct constant) constant_list;

static void freeze(struct compilation *compilation, constant_list *constants)
{
    struct module *module = &compilation->module;
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpSpecConstant) {
            item->op = SpvOpConstant;
        } else if (item->op == SpvOpSpecConstantTrue) {
            item->op = SpvOpConstantTrue;
        } else if (item->op == SpvOpSpecConstantFalse) {
            item->op = SpvOpConstantFalse;
        } else {
            continue;
        }
        uint32_t id = item->id;
        if (module_is_decorated(module, id, WHOLE, SpvDecorationSpecId)) {
            uint32_t number = module_decoration(module, id, WHOLE, SpvDecorationSpecId);
            *arena_push(compilation->arena, constants) = (struct constant){
                .instruction = item,
                .number = number,
                .name = module_name(module, id, WHOLE),
                .decimal = arena_print(compilation->arena, "%u", number),
                .type = layout_scalar(module_type_of(module, id)),
            };
            module_undecorate(module, id, WHOLE, SpvDecorationSpecId);
        }
    }
}

static const char *label_of(const struct constant *constant)
{
    return constant->name ? constant->name : constant->decimal;
}

static const struct constant *find(struct arena *arena, const constant_list *constants,
                                   struct text name, struct error *error)
{
    const struct constant *found = NULL;
    for (size_t i = 0; i < constants->count; i++) {
        const struct constant *constant = &constants->items[i];
        if (text_is(name, label_of(constant)) || text_is(name, constant->decimal)) {
            if (found && found->number != constant->number) {
                error_set(error, STATUS_INVALID, "constants %u and %u are both '%.*s': give an id",
                          found->number, constant->number, TEXT_ARGUMENTS(name));
                return NULL;
            }
            found = constant;
        }
    }
    if (!found) {
        const char *known = "";
        for (size_t i = 0; i < constants->count && strlen(known) < sizeof error->message; i++) {
            known =
                arena_print(arena, "%s%s%s", known, i ? ", " : "", label_of(&constants->items[i]));
        }
        error_set(error, STATUS_NOT_FOUND, "it has no specialisation constant '%.*s'; it has %s",
                  TEXT_ARGUMENTS(name), *known ? known : "none");
    }
    return found;
}

static enum status set(struct module *module, constant_list *constants,
                       const msgpack_object_kv *setting, struct error *error)
{
    struct text name = request_text(&setting->key);
    const struct constant *found = find(module->arena, constants, name, error);
    for (size_t i = 0; found && i < constants->count; i++) {
        struct constant *constant = &constants->items[i];
        if (constant->number != found->number) {
            continue;
        }
        uint64_t bits = 0;
        if (constant->is_set) {
            error_set(error, STATUS_INVALID, "id %u is set twice", constant->number);
        }
        if (error->status || scalar_store(constant->type, &setting->val, &bits, error)) {
            return error_within(error, "constant '%.*s'", TEXT_ARGUMENTS(name));
        }
        module_make_constant(module, constant->instruction, bits);
        constant->is_set = true;
    }
    return error->status;
}

static bool have_one_value(const struct module *module, const struct constant *a,
                           const struct constant *b)
{
    uint64_t a_bits;
    uint64_t b_bits;
    return module_constant_bits(module, a->instruction->id, 0, &a_bits) &&
           module_constant_bits(module, b->instruction->id, 0, &b_bits) && a_bits == b_bits;
}

// Adds one entry to the interface for the constants that share an id, at the first of them.
static void describe(struct compilation *compilation, const constant_list *constants, size_t first)
{
    const struct constant *constant = &constants->items[first];
    struct field field = {.type = constant->type, .count = 1, .rows = 1, .columns = 1};
    bool agree = true;
    for (size_t i = 0; i < constants->count; i++) {
        const struct constant *other = &constants->items[i];
        if (other->number != constant->number) {
            continue;
        }
        if (i < first) {
            return;
        }
        if (other->name) {
            *arena_push(compilation->arena, &field.names) = other->name;
            field.type = other->type;
        }
        agree &= have_one_value(&compilation->module, constant, other);
    }
    *arena_push(compilation->arena, &field.names) = constant->decimal;
    *arena_push(compilation->arena, &compilation->interface.constants) = field;
    if (!agree && !constant->is_set) {
        compilation_warn(
            compilation,
            arena_print(compilation->arena,
                        "constant '%s' shares its id with one of another default, such "
                        "as a group size: set it, so that they agree",
                        field.names.items[0]));
    }
}

enum status pass_specialise(struct compilation *compilation, struct error *error)
{
    constant_list constants = {0};
    freeze(compilation, &constants);
    if (constants.count > MOST_CONSTANTS) {
        return error_set(error, STATUS_OVER_LIMIT,
                         "it has %zu specialisation constants, over the limit of %d",
                         constants.count, MOST_CONSTANTS);
    }
    const msgpack_object_map *settings = &compilation->request.constants;
    for (size_t i = 0; i < settings->size; i++) {
        if (set(&compilation->module, &constants, &settings->ptr[i], error)) {
            return error->status;
        }
    }
    for (size_t i = 0; i < constants.count; i++) {
        describe(compilation, &constants, i);
    }
    return STATUS_OK;
}

enum status pass_check_specialised(struct compilation *compilation, struct error *error)
{
    struct text bytes;
    if (compilation->interface.constants.count &&
        binary_write(&compilation->module, &bytes, error)) {
        error_within(error, "with these values of its constants");
    }
    return error->status;
}
