// Turns each printf into code that appends its arguments to the print buffer.
#include "server/compile/sanitize/print.h"

#include "server/base/arithmetic.h"
#include "server/compile/common/debug_calls.h"
#include "server/compile/reflect/layout.h"
#include "server/compile/sanitize/layout.h"
#include "server/spirv/link.h"

enum {
    // Among the operands of a call.
    FORMAT = 2,
    FIRST_ARGUMENT,
};

static const uint32_t print_code[] =
#include "sanitize_print.inc"
    ;

static bool is_call(const struct module *module, const struct instruction *instruction)
{
    return instruction->op == SpvOpExtInst &&
           instruction_is_for_debug_calls(module_definition(module, instruction->operands[0]));
}

debug_call_list print_find_calls(const struct module *module)
{
    debug_call_list calls = {0};
    for (struct instruction *item = module->first; item; item = item->next) {
        const struct instruction *format = is_call(module, item) && item->count > FORMAT
                                               ? module_definition(module, item->operands[FORMAT])
                                               : NULL;
        if (format && format->op == SpvOpString) {
            const char *text = instruction_string(format, 0);
            const char *condition = after_prefix(text, ASSERTION_PREFIX);
            *arena_push(module->arena, &calls) =
                (struct debug_call){item, condition ? condition : text, condition != NULL};
        }
    }
    return calls;
}

// The type of a vector's, a matrix's or an array's numbers. Any other type is its own.
static const struct instruction *innermost(const struct module *module,
                                           const struct instruction *type)
{
    return module_length(module, type) ? innermost(module, type_part(module, type, 0)) : type;
}

// How many numbers an argument has, or 0 if it cannot be printed.
static uint64_t count_scalars(const struct module *module, uint32_t value)
{
    if (!module_definition(module, value)->type) {
        return 0;
    }
    const struct instruction *type = module_type_of(module, value);
    uint64_t count = 1;
    for (; module_length(module, type) && count <= PRINT_MOST_NUMBERS;
         type = type_part(module, type, 0)) {
        count *= smaller(module_length(module, type), UINT32_MAX);
    }
    return type_is_scalar(type) ? count : 0;
}

typedef ARRAY(uint32_t) word_list;

static void add_words(struct emitter *emitter, uint32_t value, word_list *words)
{
    const struct instruction *type = module_type_of(emitter->module, value);
    uint32_t own[2];
    size_t count = type_is_scalar(type) ? emit_words(emitter, value, own) : 0;
    for (size_t i = 0; i < count; i++) {
        *arena_push(emitter->module->arena, words) = own[i];
    }
    for (uint32_t i = 0; i < module_length(emitter->module, type); i++) {
        add_words(emitter, emit_extract(emitter, value, i), words);
    }
}

static enum status emit_call(struct library *library, const struct debug_call *call,
                             uint32_t format, struct error *error)
{
    struct emitter *emitter = library->emitter;
    struct instruction *instruction = call->instruction;
    word_list words = {0};
    uint64_t total = 0;
    emit_before(emitter, instruction);
    for (uint32_t i = FIRST_ARGUMENT; i < instruction->count; i++) {
        uint64_t count = count_scalars(emitter->module, instruction->operands[i]);
        total += count;
        if (count == 0 || total > PRINT_MOST_NUMBERS) {
            return error_set(error, STATUS_BAD_SHADER,
                             "line %u: printf takes numbers, vectors and matrices, with up to %d "
                             "numbers in all",
                             instruction->location.line, PRINT_MOST_NUMBERS);
        }
        add_words(emitter, instruction->operands[i], &words);
    }
    uint32_t record = library_call(
        library, "begin_record",
        IDS(emit_number(emitter, format), emit_number(emitter, (uint32_t)words.count)));
    for (uint32_t i = 0; i < words.count; i++) {
        library_call(library, "put_word", IDS(record, emit_number(emitter, i), words.items[i]));
    }
    return STATUS_OK;
}

enum status print_emit(struct emitter *emitter, const debug_call_list *calls, uint32_t binding,
                       struct error *error)
{
    struct library library = {emitter, .binding = binding};
    library_open(&library, (struct text){(const char *)print_code, sizeof print_code}, error);
    for (uint32_t i = 0; i < calls->count && !error->status; i++) {
        emit_call(&library, &calls->items[i], i, error);
    }
    return error->status;
}

// The type that a scalar has once emit_words has widened it.
static enum scalar printed_type(const struct instruction *type)
{
    if (type->op == SpvOpTypeBool) {
        return SCALAR_UINT32;
    }
    if (type->operands[0] >= 32) {
        return layout_scalar(type);
    }
    return type->op == SpvOpTypeFloat ? SCALAR_FLOAT32
           : type->operands[1]        ? SCALAR_INT32
                                      : SCALAR_UINT32;
}

void print_write_formats(const struct module *module, const debug_call_list *calls,
                         struct writer *writer)
{
    writer_array(writer, calls->count);
    for (const struct debug_call *call = calls->items; call && call < calls->items + calls->count;
         call++) {
        const struct instruction *instruction = call->instruction;
        writer_map(writer, 2);
        writer_field_string(writer, "text", call->text);
        writer_field_array(writer, "arguments", instruction->count - FIRST_ARGUMENT);
        for (uint32_t i = FIRST_ARGUMENT; i < instruction->count; i++) {
            const struct instruction *type = module_type_of(module, instruction->operands[i]);
            writer_array(writer, 2);
            writer_string(writer, scalar_name(printed_type(innermost(module, type))));
            writer_uint(writer, count_scalars(module, instruction->operands[i]));
        }
    }
}

void print_remove_calls(struct module *module)
{
    for (struct instruction *item = module->first; item; item = item->next) {
        if (is_call(module, item)) {
            module_remove(item);
        }
    }
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpString || instruction_is_for_debug_calls(item) ||
            (instruction_is_annotation(item) &&
             module_definition(module, item->operands[0])->op == SpvOpNop)) {
            module_remove(item);
        }
    }
}
