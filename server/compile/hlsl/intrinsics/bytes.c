// The methods of byte-address buffers. A value lies in one as it would in a structured buffer.
#include "server/compile/hlsl/intrinsics/atomics.h"
#include "server/compile/hlsl/intrinsics/methods.h"
#include "server/compile/hlsl/values/operators.h"

// Where a value is in one binding.
struct byte_place {
    struct builder *ir;
    struct binding *binding;
    struct hlsl_value address;
    uint32_t offset; // in bytes after the address
};

static struct hlsl_value number(struct builder *ir, uint32_t value)
{
    return value_integer(ir, BASE_UINT, value);
}

// The address's low bits are ignored, as in Direct3D.
static uint32_t pointer_to_word(struct byte_place at, enum base word)
{
    struct builder *ir = at.ir;
    uint32_t size = base_width(word) / 8;
    struct hlsl_value index =
        operator_binary(ir, ">>", at.address, number(ir, (uint32_t)__builtin_ctz(size)));
    if (at.offset) {
        index = operator_binary(ir, "+", index, number(ir, at.offset / size));
    }
    uint32_t pointer = builder_pointer_type(ir, SpvStorageClassStorageBuffer,
                                            layout_value_type(ir, type_scalar(word)));
    return EMIT(ir, SpvOpAccessChain, pointer, binding_words(ir, at.binding, word),
                builder_uint(ir, 0), index.id);
}

// The words that hold a scalar. One of 64 bits need only be aligned to 4 bytes, so it takes two.
static struct type words_of(enum base base)
{
    uint32_t width = base_width(base);
    return type_components(width == 8    ? BASE_UINT8
                           : width == 16 ? BASE_UINT16
                                         : BASE_UINT,
                           width == 64 ? 2 : 1);
}

static struct byte_place part_at(struct byte_place at, struct type whole, uint32_t index)
{
    at.offset += whole.kind == TYPE_STRUCT
                     ? layout_record(at.ir, whole.record, PACKING_TIGHT)->offsets[index]
                     : index * layout_stride(at.ir, type_of_part(whole, index), PACKING_TIGHT);
    return at;
}

static struct hlsl_value load(struct byte_place at, struct type type)
{
    struct builder *ir = at.ir;
    if (type.kind == TYPE_SCALAR) {
        struct type words = words_of(type.base);
        struct hlsl_value bits =
            words.kind == TYPE_VECTOR
                ? load(at, words)
                : value_of(words, code_load(ir, pointer_to_word(at, words.base)));
        return type.base == BASE_BOOL ? value_with_base(ir, bits, BASE_BOOL)
                                      : value_bitcast(ir, bits, type);
    }
    if (layout_is_by_columns(type, PACKING_TIGHT)) {
        return value_of(type, value_transpose(ir, load(at, type_transposed(type))).id);
    }
    builder_spend(ir, 4 * (size_t)type_count_parts(type));
    struct hlsl_value *parts = arena_allocate(ir->arena, type_count_parts(type) + 1, sizeof *parts);
    for (uint32_t i = 0; i < type_count_parts(type); i++) {
        parts[i] = load(part_at(at, type, i), type_of_part(type, i));
    }
    return value_compose(ir, type, parts);
}

static void store(struct byte_place at, struct hlsl_value value)
{
    struct builder *ir = at.ir;
    if (value.type.kind == TYPE_SCALAR) {
        struct type words = words_of(value.type.base);
        struct hlsl_value bits = value.type.base == BASE_BOOL
                                     ? value_with_base(ir, value, BASE_UINT)
                                     : value_bitcast(ir, value, words);
        if (words.kind == TYPE_VECTOR) {
            store(at, bits);
        } else {
            EMIT(ir, SpvOpStore, 0, pointer_to_word(at, words.base), bits.id);
        }
    } else if (layout_is_by_columns(value.type, PACKING_TIGHT)) {
        store(at, value_transpose(ir, value));
    } else {
        for (uint32_t i = 0; i < type_count_parts(value.type); i++) {
            store(part_at(at, value.type, i), value_part(ir, value, i));
        }
    }
}

static struct byte_place byte_place_of(const struct method_call *call)
{
    return (struct byte_place){
        call->ir, .address = value_convert(call->ir, call->arguments[0], type_scalar(BASE_UINT))};
}

// `suffix` is what follows "Load" or "Store".
static struct type moved_type(const struct method_call *call, const char *suffix, struct type given)
{
    if (*suffix && (suffix[0] < '2' || suffix[0] > '4' || suffix[1])) {
        method_fail(call);
    }
    if (*suffix || given.kind == TYPE_VOID) {
        return type_components(BASE_UINT, *suffix ? (uint32_t)(*suffix - '0') : 1);
    }
    if (type_resource_count(given) || !layout_has_data(given) || given.kind == TYPE_IGNORED) {
        builder_fail(call->ir, "a buffer cannot hold %s", type_name(call->ir, given));
    }
    return given;
}

static struct hlsl_value emit_load_method(const struct method_call *call, const char *suffix)
{
    struct builder *ir = call->ir;
    method_require(call, 1, 2);
    method_give_status(call, 1);
    struct type type = moved_type(call, suffix, call->type);
    struct byte_place at = byte_place_of(call);
    struct use use = value_use(ir, call->resource, layout_value_type(ir, type));
    while (use_next(&use)) {
        at.binding = use.binding;
        use.result = load(at, type).id;
    }
    return value_of(type, use.result);
}

// Direct3D 11 converts a number to uint. Other values, which it cannot store, keep their bits.
static void emit_store_method(const struct method_call *call, const char *suffix)
{
    struct builder *ir = call->ir;
    method_require(call, 2, 2);
    struct hlsl_value value = call->arguments[1];
    bool is_word = type_is_numeric(value.type) &&
                   (base_width(value.type.base) == 32 || value.type.base == BASE_DOUBLE);
    struct type type = call->type.kind == TYPE_VOID && !is_word ? value.type : call->type;
    type = moved_type(call, suffix, type);
    value = value_of(type, value_convert(ir, value, type).id);
    struct byte_place at = byte_place_of(call);
    for (struct use use = value_use(ir, call->resource, 0); use_next(&use);) {
        at.binding = use.binding;
        store(at, value);
    }
}

// The buffer's words have no type, so the method's name or its value decides.
static enum base atomic_base(const struct method_call *call)
{
    struct hlsl_value value = call->arguments[1];
    int64_t known = -1;
    bool is_signed = base_is_signed(value.type.base) &&
                     !(value.is_literal && value_constant(call->ir, value, &known) && known >= 0);
    if (strstr(call->name, "64")) {
        return is_signed ? BASE_INT64 : BASE_UINT64;
    }
    return strstr(call->name, "F32") || strstr(call->name, "Float") ? BASE_FLOAT
           : is_signed                                              ? BASE_INT
                                                                    : BASE_UINT;
}

static void emit_atomic_method(const struct method_call *call, const char *operation)
{
    struct builder *ir = call->ir;
    method_require(call, 2, 4);
    struct type type = type_scalar(atomic_base(call));
    struct type word = type_scalar(base_width(type.base) == 64 ? BASE_UINT64 : BASE_UINT);
    bool adds_floats = type.base == BASE_FLOAT && after_prefix(operation, "Add");
    struct hlsl_value arguments[3];
    for (size_t i = 1; i < call->count; i++) {
        arguments[i - 1] = call->arguments[i];
        bool is_input = i == 1 || (i == 2 && after_prefix(operation, "Compare"));
        if (is_input && type.base == BASE_FLOAT && !adds_floats) {
            arguments[i - 1] = value_bitcast(ir, value_convert(ir, call->arguments[i], type), word);
        }
    }
    word = adds_floats ? type : word;
    struct type operand = type.base == BASE_FLOAT ? word : type;
    struct atomic atomic = atomic_read(ir, operation, operand.base, arguments, call->count - 1);
    uint32_t value = value_bitcast(ir, value_of(operand, atomic.value), word).id;
    uint32_t comparand =
        atomic.comparand ? value_bitcast(ir, value_of(operand, atomic.comparand), word).id : 0;
    struct byte_place at = byte_place_of(call);
    struct use use = value_use(ir, call->resource, layout_value_type(ir, word));
    while (use_next(&use)) {
        at.binding = use.binding;
        use.result =
            pointer_atomic(ir, pointer_to_word(at, word.base), atomic.op, value, comparand);
    }
    bool is_plain =
        type.base == BASE_INT && atomic.op != SpvOpAtomicSMin && atomic.op != SpvOpAtomicSMax;
    atomic_finish(ir, atomic,
                  value_bitcast(ir, value_of(word, use.result), is_plain ? word : type));
}

struct hlsl_value bytes_method(const struct method_call *call)
{
    struct builder *ir = call->ir;
    bool is_writable = call->resource.type.resource->is_writable;
    const char *rest = after_prefix(call->name, "Load");
    if (rest) {
        return emit_load_method(call, rest);
    }
    if (is_writable && (rest = after_prefix(call->name, "Store"))) {
        emit_store_method(call, rest);
    } else if (is_writable && (rest = after_prefix(call->name, "Interlocked"))) {
        emit_atomic_method(call, rest);
    } else if (strcmp(call->name, "GetDimensions") == 0) {
        method_require(call, 1, 1);
        method_give(call, 0,
                    operator_binary(ir, "*", buffer_length(ir, call->resource), number(ir, 4)));
    } else {
        method_fail(call);
    }
    return (struct hlsl_value){0};
}
