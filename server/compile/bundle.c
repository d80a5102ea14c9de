// Rewrites a finished kernel so that one dispatch runs it for many jobs.
#include "server/compile/bundle.h"

#include "server/compile/binary.h"

enum {
    Z = 2,
    FIRST_VERSION_WITH_STORAGE_BUFFERS = 0x00010300,
    // Each id that a header allows for costs the engine memory, however small the module is.
    MOST_IDS = 1 << 18,
};

struct bundling {
    struct module module;
    struct bundle_shape shape;
    struct instruction *entry;
    struct instruction *code; // the first function
    struct instruction *group_id;
    uint32_t uint_type;
};

static uint32_t add_global(struct bundling *bundling, struct instruction *instruction)
{
    return module_insert_before(&bundling->module, bundling->code, instruction);
}

static uint32_t pointer_to(struct module *module, SpvStorageClass storage, uint32_t type)
{
    return module_type(module, SpvOpTypePointer, OPERANDS(LITERAL(storage), ID(type)));
}

static void insert_operand(struct module *module, struct instruction *instruction, uint32_t index,
                           uint32_t id)
{
    struct operand *operands =
        arena_allocate(module->arena, instruction->count + 1, sizeof *operands);
    for (uint32_t i = 0; i < instruction->count; i++) {
        operands[i + (i >= index)] =
            (struct operand){instruction->operands[i], instruction->is_id[i]};
    }
    operands[index] = ID(id);
    module_rewrite(module, instruction, instruction->op, operands, instruction->count + 1);
}

// Whether its z would show which job a thread belongs to, or how many there are.
static bool is_revealing(SpvBuiltIn which)
{
    return which == SpvBuiltInWorkgroupId || which == SpvBuiltInGlobalInvocationId ||
           which == SpvBuiltInNumWorkgroups;
}

// Which revealing built-in a variable is, or 0.
static SpvBuiltIn revealing_built_in(const struct module *module, uint32_t id)
{
    SpvBuiltIn which = module_decoration(module, id, WHOLE, SpvDecorationBuiltIn);
    return is_revealing(which) ? which : 0;
}

// False if it declares a revealing built-in as anything but a vector variable that is nothing else.
static bool is_plain_declaration(const struct module *module, const struct instruction *note)
{
    if (note->op == SpvOpMemberDecorate) {
        return note->operands[2] != SpvDecorationBuiltIn || !is_revealing(note->operands[3]);
    }
    if (note->op != SpvOpDecorate || note->operands[1] != SpvDecorationBuiltIn) {
        return true;
    }
    const struct instruction *target = module_definition(module, note->operands[0]);
    SpvBuiltIn which = revealing_built_in(module, target->id);
    if (!which) {
        return !is_revealing(note->operands[2]);
    }
    return which == note->operands[2] && target->op == SpvOpVariable &&
           module_pointee(module, target)->op == SpvOpTypeVector;
}

// What z would be in a dispatch of the kernel's own.
static uint32_t plain_z(struct module *module, SpvBuiltIn which, uint32_t type)
{
    return module_constant(module, type, which == SpvBuiltInNumWorkgroups);
}

static void hide_in_vector(struct module *module, struct instruction *load, SpvBuiltIn which)
{
    uint32_t z = plain_z(module, which, module_definition(module, load->type)->operands[0]);
    uint32_t real = module_insert_before(
        module, load, module_make(module, SpvOpLoad, load->type, OPERANDS(ID(load->operands[0]))));
    module_rewrite(module, load, SpvOpCompositeInsert, OPERANDS(ID(z), ID(real), LITERAL(Z)));
}

// False if the instruction uses a revealing built-in in any way but loading it, or a known axis.
static bool hide_z(struct module *module, struct instruction *item, uint32_t operand)
{
    uint32_t id = item->operands[operand];
    const struct instruction *pointer = module_definition(module, id);
    SpvBuiltIn which =
        revealing_built_in(module, instruction_is_chain(pointer) ? pointer->operands[0] : id);
    uint64_t axis = 0;
    if (!which) {
        return true;
    }
    if (instruction_is_chain(item)) {
        return item->count == 2 && module_constant_bits(module, item->operands[1], 0, &axis);
    }
    if (item->op != SpvOpLoad) {
        return false;
    }
    if (!instruction_is_chain(pointer)) {
        hide_in_vector(module, item, which);
    } else if (module_constant_bits(module, pointer->operands[1], 0, &axis) && axis == Z) {
        module_rewrite(module, item, SpvOpCopyObject,
                       OPERANDS(ID(plain_z(module, which, item->type))));
    }
    return true;
}

static enum status hide_the_job(struct bundling *bundling, struct error *error)
{
    for (struct instruction *note = bundling->module.first; note != bundling->code;
         note = note->next) {
        if (!is_plain_declaration(&bundling->module, note)) {
            return error_set(error, STATUS_UNSUPPORTED,
                             "its id is not declared as a variable of its own");
        }
    }
    for (struct instruction *item = bundling->code; item; item = item->next) {
        SpvOp op = item->op;
        for (uint32_t i = 0; item->op == op && i < item->count; i++) {
            if (item->is_id[i] && !hide_z(&bundling->module, item, i)) {
                return error_set(error, STATUS_UNSUPPORTED,
                                 "it passes a pointer to its id on, or picks an axis as it runs");
            }
        }
    }
    return STATUS_OK;
}

static void require_group_id(struct bundling *bundling)
{
    struct module *module = &bundling->module;
    for (uint32_t i = 0; i < bundling->entry->count; i++) {
        uint32_t id = bundling->entry->operands[i];
        if (bundling->entry->is_id[i] && revealing_built_in(module, id) == SpvBuiltInWorkgroupId) {
            bundling->group_id = module_definition(module, id);
            return;
        }
    }
    uint32_t vector =
        module_type(module, SpvOpTypeVector, OPERANDS(ID(bundling->uint_type), LITERAL(3)));
    bundling->group_id =
        module_make(module, SpvOpVariable, pointer_to(module, SpvStorageClassInput, vector),
                    OPERANDS(LITERAL(SpvStorageClassInput)));
    uint32_t id = add_global(bundling, bundling->group_id);
    module_decorate_number(module, id, SpvDecorationBuiltIn, SpvBuiltInWorkgroupId);
    insert_operand(module, bundling->entry, bundling->entry->count, id);
}

static uint32_t job_before(struct bundling *bundling, struct instruction *place)
{
    struct module *module = &bundling->module;
    const struct instruction *vector = module_pointee(module, bundling->group_id);
    uint32_t group = module_insert_before(
        module, place,
        module_make(module, SpvOpLoad, vector->id, OPERANDS(ID(bundling->group_id->id))));
    return module_insert_before(module, place,
                                module_make(module, SpvOpCompositeExtract, vector->operands[0],
                                            OPERANDS(ID(group), LITERAL(Z))));
}

static void index_by_job(struct bundling *bundling, struct instruction *item, uint32_t operand,
                         uint32_t element_pointer)
{
    struct module *module = &bundling->module;
    uint32_t job = job_before(bundling, item);
    if (instruction_is_chain(item)) {
        insert_operand(module, item, 1, job);
        return;
    }
    item->operands[operand] =
        module_insert_before(module, item,
                             module_make(module, SpvOpAccessChain, element_pointer,
                                         OPERANDS(ID(item->operands[operand]), ID(job))));
}

static void widen(struct bundling *bundling, struct instruction *variable)
{
    struct module *module = &bundling->module;
    uint32_t element_pointer = variable->type;
    uint32_t width = module_constant(module, bundling->uint_type, bundling->shape.width);
    uint32_t array = module_type(module, SpvOpTypeArray,
                                 OPERANDS(ID(module_pointee(module, variable)->id), ID(width)));
    variable->type = pointer_to(module, variable->operands[0], array);
    // It must come after its new type.
    variable->previous->next = variable->next;
    variable->next->previous = variable->previous;
    add_global(bundling, variable);

    for (struct instruction *item = bundling->code; item; item = item->next) {
        for (uint32_t i = 0; i < item->count; i++) {
            if (item->is_id[i] && item->operands[i] == variable->id) {
                index_by_job(bundling, item, i, element_pointer);
            }
        }
    }
}

static void bind_push_constants(struct bundling *bundling, const struct instruction *variable)
{
    struct module *module = &bundling->module;
    module_decorate_number(module, variable->id, SpvDecorationDescriptorSet, 0);
    module_decorate_number(module, variable->id, SpvDecorationBinding,
                           bundling->shape.push_binding);
    module_decorate(module, variable->id, WHOLE, SpvDecorationNonWritable);
}

static void widen_all(struct bundling *bundling)
{
    ARRAY(struct instruction *) buffers = {0};
    for (struct instruction *item = bundling->module.first; item != bundling->code;
         item = item->next) {
        bool has_storage = item->op == SpvOpVariable || item->op == SpvOpTypePointer;
        if (has_storage && item->operands[0] == SpvStorageClassPushConstant) {
            item->operands[0] = SpvStorageClassStorageBuffer;
            if (item->op == SpvOpVariable) {
                bind_push_constants(bundling, item);
            }
        }
        if (item->op == SpvOpVariable && (item->operands[0] == SpvStorageClassStorageBuffer ||
                                          item->operands[0] == SpvStorageClassUniform)) {
            *arena_push(bundling->module.arena, &buffers) = item;
        }
    }
    for (size_t i = 0; i < buffers.count; i++) {
        widen(bundling, buffers.items[i]);
    }
}

static void prepare(struct bundling *bundling)
{
    static const SpvCapability needed[] = {SpvCapabilityStorageBufferArrayDynamicIndexing,
                                           SpvCapabilityUniformBufferArrayDynamicIndexing};
    struct module *module = &bundling->module;
    for (bundling->code = module->first; bundling->code->op != SpvOpFunction;
         bundling->code = bundling->code->next) {
        bundling->entry = bundling->code->op == SpvOpEntryPoint ? bundling->code : bundling->entry;
    }
    for (size_t i = 0; i < COUNT_OF(needed); i++) {
        module_insert_after(module, module->first,
                            module_make(module, SpvOpCapability, 0, OPERANDS(LITERAL(needed[i]))));
    }
    if (module->version < FIRST_VERSION_WITH_STORAGE_BUFFERS) {
        module->version = FIRST_VERSION_WITH_STORAGE_BUFFERS;
    }
    bundling->uint_type = module_type(module, SpvOpTypeInt, OPERANDS(LITERAL(32), LITERAL(0)));
}

enum status bundle_rewrite(struct text spirv, struct bundle_shape shape, struct writer *result,
                           struct error *error)
{
    if (binary_id_bound(spirv) > MOST_IDS) {
        return error_set(error, STATUS_OVER_LIMIT, "its SPIR-V numbers ids past %d", MOST_IDS);
    }
    struct arena arena = {0};
    struct bundling bundling = {.shape = shape};
    if (!binary_read(spirv, &arena, &bundling.module, error)) {
        prepare(&bundling);
        hide_the_job(&bundling, error);
    }
    if (!error->status) {
        require_group_id(&bundling);
        widen_all(&bundling);
    }
    if (!error->status && !binary_write(&bundling.module, &spirv, error)) {
        writer_raw(result, spirv.data, spirv.size);
    }
    arena_free(&arena);
    return result->failed ? error_no_memory(error) : error->status;
}
