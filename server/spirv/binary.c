// Converts between SPIR-V's binary form and a module. The only user of SPIRV-Tools.
#include "server/spirv/binary.h"

#include <byteswap.h>
#include <spirv-tools/libspirv.h>

static enum status validate(const uint32_t *words, size_t count, struct error *error)
{
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetScalarBlockLayout(options, true);
    spvValidatorOptionsSetAllowLocalSizeId(options, true);
    spv_diagnostic diagnostic = NULL;
    if (spvValidateWithOptions(context, options, &(spv_const_binary_t){words, count},
                               &diagnostic) != SPV_SUCCESS) {
        const char *reason = diagnostic ? diagnostic->error : "the validator gave no reason";
        error_set(error, STATUS_BAD_SHADER, "not valid SPIR-V for Vulkan 1.3: %.*s",
                  (int)strcspn(reason, "\n"), reason);
    }
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
    spvContextDestroy(context);
    return error->status;
}

// Detects a truncated file, which the validator would report as whatever happens to be missing.
static bool is_whole(const uint32_t *words, size_t count)
{
    size_t next = HEADER_WORDS;
    bool has_function = false;
    while (next < count && words[next] >> SpvWordCountShift) {
        has_function |= (words[next] & SpvOpCodeMask) == SpvOpFunctionEnd;
        next += words[next] >> SpvWordCountShift;
    }
    return next == count && has_function;
}

struct parser {
    struct module *module;
    struct instruction *last;
};

static bool operand_is_id(spv_operand_type_t type)
{
    return type == SPV_OPERAND_TYPE_ID || type == SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID ||
           type == SPV_OPERAND_TYPE_SCOPE_ID;
}

static spv_result_t parse_instruction(void *context, const spv_parsed_instruction_t *parsed)
{
    struct parser *parser = context;
    struct module *module = parser->module;
    uint32_t skipped = 1U + (parsed->type_id != 0) + (parsed->result_id != 0);
    uint32_t count = parsed->num_words - skipped;

    struct instruction *instruction = arena_allocate(module->arena, 1, sizeof *instruction);
    *instruction = (struct instruction){
        .op = parsed->opcode,
        .type = parsed->type_id,
        .id = parsed->result_id,
        .count = count,
        .operands = arena_allocate(module->arena, count, sizeof(uint32_t)),
        .is_id = arena_allocate(module->arena, count, sizeof(bool)),
    };
    memcpy(instruction->operands, parsed->words + skipped, count * sizeof(uint32_t));
    for (size_t i = 0; i < parsed->num_operands; i++) {
        if (operand_is_id(parsed->operands[i].type)) {
            instruction->is_id[parsed->operands[i].offset - skipped] = true;
        }
    }

    if (instruction->id) {
        module->ids.items[instruction->id].definition = instruction;
    }
    if (parser->last) {
        module_insert_after(module, parser->last, instruction);
    } else {
        module->first = instruction;
    }
    parser->last = instruction;
    return SPV_SUCCESS;
}

static enum status parse(const uint32_t *words, size_t count, struct arena *arena,
                         struct module *module, struct error *error)
{
    size_t bound = words[HEADER_ID_BOUND];
    *module = (struct module){
        .arena = arena,
        .version = words[HEADER_VERSION],
        .ids = {arena_allocate(arena, bound, sizeof(struct id_record)), bound, bound},
    };
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    if (spvBinaryParse(context, &(struct parser){module}, words, count, NULL, parse_instruction,
                       NULL) != SPV_SUCCESS) {
        error_set(error, STATUS_BAD_SHADER, "its SPIR-V cannot be parsed");
    }
    spvContextDestroy(context);
    return error->status;
}

enum status binary_read(struct text bytes, struct arena *arena, struct module *module,
                        struct error *error)
{
    size_t count = bytes.size / sizeof(uint32_t);
    uint32_t *words = arena_allocate(arena, count + 1, sizeof *words);
    memcpy(words, bytes.data, bytes.size);
    if (words[0] == bswap_32(SpvMagicNumber)) {
        for (size_t i = 0; i < count; i++) {
            words[i] = bswap_32(words[i]);
        }
    }
    if (words[0] != SpvMagicNumber) {
        return error_set(error, STATUS_BAD_SHADER,
                         "not SPIR-V: its %zu bytes do not start with the number 0x%08x",
                         bytes.size, SpvMagicNumber);
    }
    if (bytes.size % sizeof *words || !is_whole(words, count)) {
        return error_set(error, STATUS_BAD_SHADER,
                         "its %zu bytes of SPIR-V are cut short or damaged", bytes.size);
    }
    return validate(words, count, error) ? error->status
                                         : parse(words, count, arena, module, error);
}

uint32_t binary_id_bound(struct text bytes)
{
    uint32_t header[HEADER_WORDS];
    memcpy(header, bytes.data, sizeof header);
    return header[HEADER_ID_BOUND];
}

static uint32_t size_in_words(const struct instruction *instruction)
{
    uint32_t opening = 1U + (instruction->type != 0) + (instruction->id != 0);
    return instruction->op == SpvOpNop ? 0 : opening + instruction->count;
}

enum status binary_write(const struct module *module, struct text *bytes, struct error *error)
{
    size_t count = HEADER_WORDS;
    for (struct instruction *item = module->first; item; item = item->next) {
        count += size_in_words(item);
    }
    uint32_t *words = arena_allocate(module->arena, count, sizeof *words);
    words[0] = SpvMagicNumber;
    words[HEADER_VERSION] = module->version;
    words[HEADER_ID_BOUND] = (uint32_t)module->ids.count;

    uint32_t *next = words + HEADER_WORDS;
    for (struct instruction *item = module->first; item; item = item->next) {
        if (item->op == SpvOpNop) {
            continue;
        }
        *next++ = size_in_words(item) << SpvWordCountShift | item->op;
        if (item->type) {
            *next++ = item->type;
        }
        if (item->id) {
            *next++ = item->id;
        }
        next = mempcpy(next, item->operands, item->count * sizeof *next);
    }
    *bytes = (struct text){(const char *)words, count * sizeof *words};
    return validate(words, count, error);
}

// The disassembler has the only table of these names, so it is given a module of one instruction.
const char *binary_capability_name(const struct module *module, SpvCapability capability)
{
    const uint32_t words[] = {
        SpvMagicNumber, module->version, 0, 1, 0, 2 << SpvWordCountShift | SpvOpCapability,
        capability,
    };
    const char *name = "of unknown name";
    spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
    spv_text text = NULL;
    if (spvBinaryToText(context, words, COUNT_OF(words), SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, &text,
                        NULL) == SPV_SUCCESS) {
        const char *operand = text->str + strlen("OpCapability ");
        name = arena_print(module->arena, "%.*s", (int)strcspn(operand, "\n"), operand);
    }
    spvTextDestroy(text);
    spvContextDestroy(context);
    return name;
}
