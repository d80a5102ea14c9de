// Parses PLY files: ASCII, and binary in either byte order.
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/cli/formats/ply.h"
#include "client/cli/support/append.h"

enum {
    MOST_PROPERTIES = 1024, // in the whole header
    WORD_BYTES = 64,
    LINE_WORDS = 5,
};

enum encoding {
    UNSTATED,
    ASCII,
    BINARY_LITTLE,
    BINARY_BIG
};

struct property {
    char name[WORD_BYTES];
    enum scalar type;
    enum scalar count_type; // of a list; otherwise SCALAR_BOOL
};

// What PLY calls an element: a table, such as that of the vertices.
struct table {
    char name[WORD_BYTES];
    uint64_t rows;
    size_t first_property;
    size_t property_count;
};

struct parser {
    const char *next;
    const char *end; // a NUL is there
    enum encoding encoding;
    ARRAY(struct table) tables;
    ARRAY(struct property) properties;
    ARRAY(uint32_t) corners;
    uint64_t vertex_count;
    struct error *error;
};

const char *ply_type_name(enum scalar type)
{
    static const char *const names[SCALAR_FLOAT64 + 1] = {
        [SCALAR_INT8] = "char",     [SCALAR_UINT8] = "uchar",    [SCALAR_INT16] = "short",
        [SCALAR_UINT16] = "ushort", [SCALAR_INT32] = "int",      [SCALAR_UINT32] = "uint",
        [SCALAR_FLOAT32] = "float", [SCALAR_FLOAT64] = "double",
    };
    return names[type];
}

static enum scalar parse_type(const char *word, struct error *error)
{
    for (enum scalar type = SCALAR_INT8; type <= SCALAR_FLOAT64; type++) {
        const char *name = ply_type_name(type);
        if (strcmp(word, scalar_name(type)) == 0 || (name && strcmp(word, name) == 0)) {
            return type;
        }
    }
    error_set(error, STATUS_INVALID, "'%s' is no type", word);
    return SCALAR_UINT8;
}

static void parse_property(struct parser *parser, char words[LINE_WORDS][WORD_BYTES])
{
    bool is_list = strcmp(words[1], "list") == 0;
    struct property property = {
        .type = parse_type(words[is_list ? 3 : 1], parser->error),
        .count_type = is_list ? parse_type(words[2], parser->error) : SCALAR_BOOL,
    };
    memcpy(property.name, words[is_list ? 4 : 2], WORD_BYTES);
    if (parser->tables.count == 0 || !property.name[0]) {
        error_set(parser->error, STATUS_INVALID, "a property needs an element and a name");
    } else if (APPEND(&parser->properties, parser->error, property) == STATUS_OK) {
        parser->tables.items[parser->tables.count - 1].property_count++;
    }
}

static void parse_line(struct parser *parser, char words[LINE_WORDS][WORD_BYTES])
{
    if (strcmp(words[0], "format") == 0) {
        parser->encoding = strcmp(words[1], "ascii") == 0                  ? ASCII
                           : strcmp(words[1], "binary_little_endian") == 0 ? BINARY_LITTLE
                           : strcmp(words[1], "binary_big_endian") == 0    ? BINARY_BIG
                                                                           : UNSTATED;
    } else if (strcmp(words[0], "element") == 0) {
        struct table table = {.first_property = parser->properties.count};
        memcpy(table.name, words[1], WORD_BYTES);
        if (parse_whole(words[2], 0, UINT32_MAX, &table.rows, parser->error) == STATUS_OK) {
            APPEND(&parser->tables, parser->error, table);
        }
    } else if (strcmp(words[0], "property") == 0) {
        parse_property(parser, words);
    }
    if (parser->tables.count + parser->properties.count > MOST_PROPERTIES) {
        error_set(parser->error, STATUS_OVER_LIMIT, "it has over %d properties", MOST_PROPERTIES);
    }
}

static enum status parse_header(struct parser *parser)
{
    for (size_t number = 1;; number++) {
        const char *end = memchr(parser->next, '\n', parser->end - parser->next);
        if (!end) {
            return error_set(parser->error, STATUS_INVALID, "its header has no end_header");
        }
        char line[LINE_WORDS * WORD_BYTES] = "";
        size_t length = end - parser->next;
        memcpy(line, parser->next, length < sizeof line ? length : sizeof line - 1);
        parser->next = end + 1;
        char words[LINE_WORDS][WORD_BYTES] = {""};
        sscanf(line, "%63s %63s %63s %63s %63s", words[0], words[1], words[2], words[3], words[4]);
        if (strcmp(words[0], "end_header") == 0) {
            break;
        }
        parse_line(parser, words);
        if (error_within(parser->error, "line %zu", number)) {
            return parser->error->status;
        }
    }
    if (parser->encoding == UNSTATED) {
        return error_set(parser->error, STATUS_INVALID,
                         "its format is not ascii, binary_little_endian or binary_big_endian");
    }
    return STATUS_OK;
}

static enum status cut_short(struct parser *parser)
{
    return error_set(parser->error, STATUS_INVALID, "the file is cut short");
}

static enum status take_word(struct parser *parser, enum scalar type, uint8_t *target)
{
    parser->next += strspn(parser->next, " \t\r\n");
    if (parser->next == parser->end) {
        return cut_short(parser);
    }
    char *end;
    double number = strtod(parser->next, &end);
    if (end == parser->next || (end != parser->end && !isspace((unsigned char)*end))) {
        const struct text word = {parser->next, strcspn(parser->next, " \t\r\n")};
        return error_set(parser->error, STATUS_INVALID, "'%.*s' is not a number",
                         TEXT_ARGUMENTS(word));
    }
    parser->next = end;
    return number_convert(SCALAR_FLOAT64, &number, type, target, parser->error);
}

// Stores the next value, little-endian.
static enum status take(struct parser *parser, enum scalar type, uint8_t *target)
{
    if (parser->encoding == ASCII) {
        return take_word(parser, type, target);
    }
    size_t size = scalar_size(type);
    if ((size_t)(parser->end - parser->next) < size) {
        return cut_short(parser);
    }
    for (size_t i = 0; i < size; i++) {
        target[i] = (uint8_t)parser->next[parser->encoding == BINARY_BIG ? size - 1 - i : i];
    }
    parser->next += size;
    return STATUS_OK;
}

static double take_number(struct parser *parser, enum scalar type)
{
    uint8_t bytes[sizeof(double)] = {0};
    take(parser, type, bytes);
    return number_real(type, bytes);
}

static bool is_index_below(double number, uint64_t limit)
{
    return number >= 0 && number < (double)limit && number == floor(number);
}

static void take_list(struct parser *parser, const struct property *property, bool is_face)
{
    struct error *error = parser->error;
    double count = take_number(parser, property->count_type);
    if (!is_index_below(count, UINT32_MAX)) {
        error_set(error, STATUS_INVALID, "a list cannot have %g items", count);
        return;
    }
    uint32_t triangle[3] = {0};
    for (uint32_t i = 0; i < count && !error->status; i++) {
        double corner = take_number(parser, property->type);
        if (!is_face) {
            continue;
        }
        if (!is_index_below(corner, parser->vertex_count)) {
            error_set(error, STATUS_INVALID, "there is no vertex %.17g among %" PRIu64, corner,
                      parser->vertex_count);
            return;
        }
        triangle[1] = triangle[2];
        triangle[i ? 2 : 0] = (uint32_t)corner;
        for (size_t k = 0; i >= 2 && k < COUNT_OF(triangle); k++) {
            APPEND(&parser->corners, error, triangle[k]);
        }
    }
}

// The values that are not lists go to `records` one after another, unless that is NULL.
static enum status take_table(struct parser *parser, const struct table *table, uint8_t *records,
                              bool keeps_faces)
{
    for (uint64_t row = 0; row < table->rows && table->property_count; row++) {
        for (size_t i = 0; i < table->property_count && !parser->error->status; i++) {
            const struct property *property = &parser->properties.items[table->first_property + i];
            if (property->count_type != SCALAR_BOOL) {
                take_list(parser, property,
                          keeps_faces && (strcmp(property->name, "vertex_indices") == 0 ||
                                          strcmp(property->name, "vertex_index") == 0));
            } else if (records) {
                take(parser, property->type, records);
                records += scalar_size(property->type);
            } else {
                take_number(parser, property->type);
            }
        }
        if (parser->error->status) {
            return error_within(parser->error, "%s %" PRIu64 " of %" PRIu64, table->name, row + 1,
                                table->rows);
        }
    }
    return STATUS_OK;
}

static bool is_position(const struct element *element)
{
    const struct member *members = element->members.items;
    bool matches = element->members.count == 3;
    for (size_t i = 0; matches && i < 3; i++) {
        matches = members[i].type == members[0].type && members[i].name[0] == "xyz"[i] &&
                  !members[i].name[1];
    }
    return matches;
}

static enum status allocate_vertices(struct parser *parser, const struct table *table,
                                     struct ndarray *vertices)
{
    struct error *error = parser->error;
    struct element *element = &vertices->element;
    vertices->shape = (struct shape){1, {table->rows}};
    for (size_t i = 0; i < table->property_count; i++) {
        struct property *property = &parser->properties.items[table->first_property + i];
        if (property->count_type == SCALAR_BOOL) {
            const struct member member = {property->name, property->type, .offset = element->size};
            element_add(element, member, error);
            element->size += scalar_size(property->type);
        }
    }
    if (element->members.count == 0) {
        return error_set(error, STATUS_INVALID, "its vertices have no properties");
    }
    // Each value takes a byte at least, so a header alone cannot claim much memory.
    if (table->rows * element->members.count > (uint64_t)(parser->end - parser->next)) {
        return error_set(error, STATUS_INVALID,
                         "the file is cut short: it cannot hold %" PRIu64 " vertices", table->rows);
    }
    if (is_position(element)) {
        enum scalar type = element->members.items[0].type;
        ndarray_free(vertices);
        ndarray_init(vertices, type, (struct shape){2, {table->rows, 3}}, error);
    } else {
        element_describe(element, error);
    }
    return error->status ? error->status : ndarray_allocate(vertices, error);
}

static enum status take_tables(struct parser *parser, struct ndarray *vertices, bool wants_faces)
{
    const struct table *vertex_table = NULL;
    for (size_t i = 0; i < parser->tables.count && !vertex_table; i++) {
        if (strcmp(parser->tables.items[i].name, "vertex") == 0) {
            vertex_table = &parser->tables.items[i];
        }
    }
    if (!vertex_table) {
        return error_set(parser->error, STATUS_INVALID, "it has no element named vertex");
    }
    parser->vertex_count = vertex_table->rows;
    allocate_vertices(parser, vertex_table, vertices);
    for (size_t i = 0; i < parser->tables.count && !parser->error->status; i++) {
        const struct table *table = &parser->tables.items[i];
        take_table(parser, table, table == vertex_table ? vertices->data : NULL,
                   wants_faces && strcmp(table->name, "face") == 0);
    }
    // More than the header tells of may be points, which must not vanish.
    if (!parser->error->status && parser->next + strspn(parser->next, " \t\r\n") != parser->end) {
        error_set(parser->error, STATUS_INVALID, "it has %zu bytes more than its header describes",
                  (size_t)(parser->end - parser->next));
    }
    return parser->error->status;
}

enum status ply_parse(const struct contents *file, struct ndarray *vertices,
                      struct ndarray *triangles, struct error *error)
{
    const char *text = (const char *)file->bytes.items;
    struct parser parser = {text, text + file->bytes.count, .error = error};
    *vertices = (struct ndarray){0};
    if (parse_header(&parser) == STATUS_OK) {
        take_tables(&parser, vertices, triangles != NULL);
    }
    if (triangles && parser.corners.count) {
        const struct shape shape = {2, {parser.corners.count / 3, 3}};
        ndarray_init(triangles, SCALAR_UINT32, shape, error);
        triangles->data = triangles->storage = parser.corners.items;
    }
    free(parser.tables.items);
    free(parser.properties.items);
    return error->status;
}
