// Reads the Python literals of an NPY header: strings, shapes, and NumPy's `descr` of an element.
#include "client/cli/formats/literal.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    MOST_NESTING = 16,
    MOST_MEMBERS = 16384,
    MOST_NAME_BYTES = 1024,
    MOST_ELEMENT_BYTES = 1 << 30,
};

static void fail(struct literal *literal, const char *wanted)
{
    error_set(literal->error, STATUS_INVALID, "its NumPy header is damaged: expected %s", wanted);
}

bool literal_accept(struct literal *literal, const char *word)
{
    literal->next += strspn(literal->next, " \t\r\n");
    if (literal->error->status || strncmp(literal->next, word, strlen(word)) != 0) {
        return false;
    }
    literal->next += strlen(word);
    return true;
}

void literal_expect(struct literal *literal, const char *word)
{
    if (!literal_accept(literal, word)) {
        fail(literal, word);
    }
}

bool literal_more(struct literal *literal, const char *closer)
{
    literal_accept(literal, ",");
    return !literal_accept(literal, closer) && !literal->error->status;
}

struct text literal_string(struct literal *literal)
{
    if (literal_accept(literal, "'") || literal_accept(literal, "\"")) {
        char *start = literal->next;
        for (char *end = start; *end; end += end[0] == '\\' && end[1] ? 2 : 1) {
            if (*end == start[-1]) {
                literal->next = end + 1;
                return (struct text){start, (size_t)(end - start)};
            }
        }
    }
    fail(literal, "a string");
    return text_of("");
}

struct shape literal_shape(struct literal *literal)
{
    struct shape shape = {0};
    literal_expect(literal, "(");
    while (literal_more(literal, ")")) {
        if (!isdigit((unsigned char)*literal->next)) {
            fail(literal, "a size");
        } else if (shape.axes == LIMIT_SHAPE_AXES) {
            error_set(literal->error, STATUS_OVER_LIMIT, "it has more than %d axes",
                      LIMIT_SHAPE_AXES);
        } else {
            shape.size[shape.axes++] = strtoull(literal->next, &literal->next, 10);
            literal_accept(literal, "L"); // from Python 2
        }
    }
    return shape;
}

static enum status refuse_type(struct text type, char kind, struct error *error)
{
    static const struct {
        const char *kinds;
        const char *name;
    } names[] = {
        {"O", "Python objects"},  {"c", "complex numbers"}, {"SUa", "strings"},
        {"Mm", "dates or times"}, {"f", "long doubles"},
    };
    const char *name = "values of an unknown type";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strchr(names[i].kinds, kind)) {
            name = names[i].name;
        }
    }
    return error_set(error, STATUS_UNSUPPORTED,
                     "it holds %s (%.*s); convert them to integers or floats with astype", name,
                     TEXT_ARGUMENTS(type));
}

// A type such as "<f4". One such as "|V4" is padding, which has a size and no member.
static enum status parse_type(struct text type, struct element *element, struct error *error)
{
    const char *kind = type.data + (type.size && strchr("<>|=", type.data[0]));
    if (kind == type.data + type.size) {
        return refuse_type(type, '?', error);
    }
    char *end;
    element->size = strtoull(kind + 1, &end, 10);
    if (end != type.data + type.size) {
        return refuse_type(type, *kind, error);
    }
    if (*kind == 'V') {
        return STATUS_OK;
    }
    for (enum scalar each = SCALAR_INT8; each <= SCALAR_FLOAT64; each++) {
        bool is_bool = *kind == 'b' && each == SCALAR_UINT8;
        if ((is_bool || number_kind(each) == *kind) && scalar_size(each) == element->size) {
            struct member member = {.name = "", .type = each, .big_endian = type.data[0] == '>'};
            return element_add(element, member, error);
        }
    }
    return refuse_type(type, *kind, error);
}

// Adds `part`, which lies in the `index`-th item of the record's field `name`.
static enum status add_part(struct element *record, struct member part, struct text name,
                            const struct shape *shape, uint64_t index, struct error *error)
{
    if (record->members.count == MOST_MEMBERS) {
        return error_set(error, STATUS_OVER_LIMIT, "its records have more than %d fields",
                         MOST_MEMBERS);
    }
    char path[MOST_NAME_BYTES];
    FILE *stream = fmemopen(path, sizeof path, "w");
    if (!stream) {
        return error_no_memory(error);
    }
    fprintf(stream, "%.*s", (int)name.size, name.data);
    if (part.name[0]) {
        shape_print_index(shape, index, stream);
        fprintf(stream, ".%s", part.name);
    }
    long length = ftell(stream);
    if (fclose(stream) != 0 || length <= 0 || length >= MOST_NAME_BYTES) {
        return error_set(error, STATUS_INVALID, "a field's name must have 1 to %d bytes",
                         MOST_NAME_BYTES - 1);
    }
    part.name = path;
    return element_add(record, part, error);
}

static enum status add_field(struct element *record, struct text name, const struct element *field,
                             struct shape shape, struct error *error)
{
    uint64_t count = shape_count(&shape);
    if (count > MOST_ELEMENT_BYTES || field->size > MOST_ELEMENT_BYTES ||
        record->size + count * field->size > MOST_ELEMENT_BYTES) {
        return error_set(error, STATUS_OVER_LIMIT, "its records are past the limit of 1 GiB each");
    }
    // An array of numbers stays one member. An array of records gives a member for each part.
    bool nested = element_is_record(field);
    uint64_t parts = field->members.count * (nested || count == 0 ? count : 1);
    for (uint64_t i = 0; i < parts && !error->status; i++) {
        uint64_t index = i / field->members.count;
        struct member part = field->members.items[i % field->members.count];
        part.offset += record->size + index * field->size;
        part.shape = nested ? part.shape : shape;
        add_part(record, part, name, &shape, index, error);
    }
    record->size += count * field->size;
    return error->status;
}

// A field may have a title, and its name is then written ('title', 'name').
static struct text read_name(struct literal *literal)
{
    if (!literal_accept(literal, "(")) {
        return literal_string(literal);
    }
    literal_string(literal);
    literal_expect(literal, ",");
    struct text name = literal_string(literal);
    literal_expect(literal, ")");
    return name;
}

// A type in quotes, or a list of fields: (name, descr) or (name, descr, shape).
static enum status read_descr(struct literal *literal, struct element *element, int nesting)
{
    struct error *error = literal->error;
    if (!literal_accept(literal, "[")) {
        char *start = literal->next + 1;
        struct text type = literal_string(literal);
        if (!error->status && parse_type(type, element, error) == STATUS_OK && *start == '>') {
            *start = '<';
        }
        return error->status;
    }
    if (nesting == MOST_NESTING) {
        return error_set(error, STATUS_OVER_LIMIT, "its records nest more than %d deep", nesting);
    }
    while (literal_more(literal, "]")) {
        struct element field = {0};
        struct shape shape = {0};
        literal_expect(literal, "(");
        struct text name = read_name(literal);
        literal_expect(literal, ",");
        read_descr(literal, &field, nesting + 1);
        if (literal_more(literal, ")")) {
            shape = literal_shape(literal);
            literal_expect(literal, ")");
        }
        if (!error->status) {
            add_field(element, name, &field, shape, error);
        }
        element_free(&field);
    }
    return error->status;
}

enum status literal_element(struct literal *literal, struct element *element)
{
    literal_accept(literal, "");
    const char *start = literal->next;
    if (read_descr(literal, element, 0)) {
        return literal->error->status;
    }
    if (element->members.count == 0) {
        return error_set(literal->error, STATUS_UNSUPPORTED, "its elements hold no numbers");
    }
    size_t quotes = *start != '[';
    element->descr = strndup(start + quotes, (size_t)(literal->next - start) - 2 * quotes);
    return element->descr ? STATUS_OK : error_no_memory(literal->error);
}

enum status element_parse(const char *descr, struct element *element, struct error *error)
{
    char *text;
    if (asprintf(&text, descr[0] == '[' ? "%s" : "'%s'", descr) < 0) {
        return error_no_memory(error);
    }
    literal_element(&(struct literal){text, error}, element);
    free(text);
    return error->status;
}
