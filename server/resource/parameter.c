// Lays a client's numbers out as a kernel's parameter wants them.
#include "server/resource/interface.h"

enum status parameter_store(const struct parameter *parameter, const msgpack_object *value,
                            uint8_t *constants, struct error *error)
{
    bool many = value->type == MSGPACK_OBJECT_ARRAY;
    const msgpack_object *numbers = many ? value->via.array.ptr : value;
    uint32_t given = many ? value->via.array.size : 1;
    uint32_t each = parameter->rows * parameter->columns;
    if (parameter->count == 1 && given != each) {
        return error_set(error, STATUS_INVALID, "takes %u of %s, not %u", each,
                         scalar_name(parameter->type), given);
    }
    if (given % each || given / each > parameter->count) {
        return error_set(error, STATUS_INVALID,
                         "takes up to %u elements, each %u of %s; %u numbers do not fit that",
                         parameter->count, each, scalar_name(parameter->type), given);
    }
    if (parameter->set_flag) {
        constants[parameter->set_flag] = true;
    }
    for (uint32_t i = 0; i < parameter->count * each; i++) {
        static const msgpack_object zero = {.type = MSGPACK_OBJECT_POSITIVE_INTEGER};
        uint32_t offset = parameter->offset + i / each * parameter->array_stride +
                          i % each / parameter->columns * parameter->row_stride +
                          i % parameter->columns * parameter->column_stride;
        if (scalar_store(parameter->type, i < given ? &numbers[i] : &zero, constants + offset,
                         error)) {
            return error->status;
        }
    }
    return STATUS_OK;
}
