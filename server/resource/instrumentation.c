// What the compiler has added to a kernel. Like the rest of its reply, this is not trusted.
#include "server/resource/instrumentation.h"

#include <stdlib.h>

#include "server/base/append.h"
#include "server/compile/sanitize/layout.h"

static uint32_t number(const msgpack_object *map, const char *key, uint32_t most,
                       struct error *error)
{
    return value_uint(message_field(map, key), most, error);
}

static msgpack_object_array list(const msgpack_object *map, const char *key, size_t longest,
                                 struct error *error)
{
    return value_array(message_field(map, key), longest, error);
}

static void read_format(struct instrumentation *instrumentation, const msgpack_object *map,
                        struct error *error)
{
    msgpack_object_array arguments = list(map, "arguments", PRINT_MOST_NUMBERS, error);
    struct print_format format = {value_text(message_field(map, "text"), error),
                                  instrumentation->arguments.count, arguments.size};
    for (size_t i = 0; i < arguments.size; i++) {
        const struct print_argument argument = {
            value_scalar(message_item(&arguments.ptr[i], 0, "type"), error),
            value_uint(message_item(&arguments.ptr[i], 1, "count"), PRINT_MOST_NUMBERS, error),
        };
        format.words += argument.count * (scalar_size(argument.type) == sizeof(uint64_t) ? 2 : 1);
        array_add(&instrumentation->arguments, argument, error);
    }
    array_add(&instrumentation->formats, format, error);
}

static void read_site(struct instrumentation *instrumentation, const msgpack_object *map,
                      struct error *error)
{
    const struct check_site site = {
        .kind = value_text(message_field(map, "kind"), error),
        .file = value_text(message_field(map, "file"), error),
        .line = number(map, "line", UINT32_MAX, error),
        .subject = value_text(message_field(map, "subject"), error),
        .message = value_text(message_field(map, "message"), error),
        .resource = number(map, "resource", LIMIT_KERNEL_RESOURCES, error),
        .line_bit = number(map, "line_bit", CELL_LINES - 1, error),
        .others = list(map, "others", CELL_LINES, error),
    };
    array_add(&instrumentation->sites, site, error);
}

static void read_checks(struct instrumentation *instrumentation, const msgpack_object *map,
                        struct error *error)
{
    instrumentation->has_checks = true;
    instrumentation->finds_races = value_flag(message_field(map, "finds_races"), error);
    instrumentation->group_words = number(map, "group_words", UINT32_MAX, error);
    instrumentation->notes = list(map, "notes", LIMIT_MESSAGE_VALUES, error);
    msgpack_object_array items = list(map, "sites", LIMIT_MESSAGE_VALUES, error);
    for (size_t i = 0; i < items.size; i++) {
        read_site(instrumentation, &items.ptr[i], error);
    }
    items = list(map, "resources", LIMIT_KERNEL_RESOURCES, error);
    for (size_t i = 0; i < items.size; i++) {
        instrumentation->resources[i] = (struct resource_cells){
            number(&items.ptr[i], "shape", UINT32_MAX, error),
            number(&items.ptr[i], "header_cells", UINT32_MAX, error),
            number(&items.ptr[i], "element_cells", UINT32_MAX, error),
            value_flag(message_field(&items.ptr[i], "sampled"), error),
        };
    }
}

// Each parameter gets a byte after a step's constants, so that it follows them through changes.
static void add_set_flags(struct interface *interface)
{
    for (size_t i = 0; i < interface->parameters.count; i++) {
        interface->parameters.items[i].set_flag = interface->constants_size++;
    }
}

enum status instrumentation_read(struct instrumentation *instrumentation,
                                 const msgpack_object *debug, struct interface *interface,
                                 struct error *error)
{
    if (error->status) {
        return error->status;
    }
    msgpack_object_array formats = list(debug, "formats", LIMIT_MESSAGE_VALUES, error);
    for (size_t i = 0; i < formats.size; i++) {
        read_format(instrumentation, &formats.ptr[i], error);
    }
    const msgpack_object *checks = message_field(debug, "sanitizer").object;
    if (checks) {
        read_checks(instrumentation, checks, error);
        add_set_flags(interface);
    }
    interface->binding_count += instrumentation_bindings(instrumentation);
    if (interface->binding_count > LIMIT_KERNEL_RESOURCES) {
        error_set(error, STATUS_OVER_LIMIT, "it has %u bindings", interface->binding_count);
    }
    return error_within(error, "the compiler described the kernel wrongly");
}

enum status instrumentation_create_variant(struct instrumentation *instrumentation,
                                           const struct interface *interface, struct gpu *gpu,
                                           struct gpu_pipeline_desc desc, struct error *error)
{
    static const uint32_t checks_aliases = true;
    bool is_needed = false;
    for (uint32_t i = 0; i < interface->resource_count; i++) {
        uint32_t shape = instrumentation->resources[i].shape;
        for (uint32_t j = 0; j < i; j++) {
            is_needed |= shape && shape == instrumentation->resources[j].shape;
        }
    }
    if (is_needed && !error->status) {
        desc.constants = &checks_aliases;
        desc.constant_count = 1;
        program_create(&instrumentation->alias_program, gpu, &desc, error);
        instrumentation->alias_program.width = 0;
    }
    return error->status;
}

void instrumentation_free(struct instrumentation *instrumentation)
{
    program_free(&instrumentation->alias_program);
    free(instrumentation->formats.items);
    free(instrumentation->arguments.items);
    free(instrumentation->sites.items);
}
