// Mutates a job as a tree of values, since most changes to its bytes would only break the msgpack.
//
// It reads a built-in's own rules for the arguments to try, so a seed needs no more than its name.
#include "tests/fuzz/job_mutator.h"

#include <math.h>

#include "proto/writer.h"
#include "server/ops/table.h"
#include "tests/fuzz/fuzz.h"

struct mutation {
    struct writer writer;
    uint64_t random;
    size_t visited;
    size_t chosen; // the value to change, in the order of the walk
};

static uint32_t pick(struct mutation *mutation, size_t bound)
{
    return fuzz_pick(&mutation->random, bound);
}

// Small, or at or beside a power of two of up to `bits` bits.
static void write_count(struct mutation *mutation, uint32_t bits)
{
    uint64_t power = UINT64_C(1) << pick(mutation, pick(mutation, 2) ? bits : 12);
    uint64_t near = power + pick(mutation, 3) - 1;
    const uint64_t choices[] = {pick(mutation, 17), power, near, 3 * power, 2 * power - 1};
    writer_uint(&mutation->writer, choices[pick(mutation, COUNT_OF(choices))]);
}

static void write_number(struct mutation *mutation)
{
    static const double edges[] = {0, -1, 0.5, 1e-40, 1e-9, 1e9, 3e38, -1e300, INFINITY, NAN};
    writer_double(&mutation->writer, pick(mutation, 4) ? pick(mutation, 400) / 8.0
                                                       : edges[pick(mutation, COUNT_OF(edges))]);
}

static void write_axes(struct mutation *mutation, uint32_t bits)
{
    uint32_t axes = 1 + pick(mutation, 3);
    writer_array(&mutation->writer, axes);
    while (axes--) {
        write_count(mutation, bits);
    }
}

static void write_range(struct mutation *mutation, bool is_texture)
{
    struct writer *writer = &mutation->writer;
    bool has_start = pick(mutation, 5) == 0;
    bool has_size = pick(mutation, 4) == 0;
    writer_map(writer, 2 + has_start + has_size);
    writer_field_uint(writer, "id",
                      is_texture ? JOB_BUFFERS + 1 + pick(mutation, JOB_TEXTURES)
                                 : 1 + pick(mutation, JOB_BUFFERS));
    writer_field_bool(writer, "counter", pick(mutation, 32) == 0);
    if (has_start) {
        writer_string(writer, is_texture ? "origin" : "offset");
        (is_texture ? write_axes : write_count)(mutation, is_texture ? 4 : 64);
    }
    if (has_size) {
        writer_string(writer, is_texture ? "extent" : "size");
        (is_texture ? write_axes : write_count)(mutation, is_texture ? 4 : 34);
    }
}

static void write_argument(struct mutation *mutation, const struct argument_rule *rule)
{
    struct writer *writer = &mutation->writer;
    size_t choices = 1;
    switch (rule->kind) {
    case ARGUMENT_RANGE:
    case ARGUMENT_TEXTURE:
    case ARGUMENT_DATA:
        write_range(mutation, rule->kind == ARGUMENT_DATA ? pick(mutation, 2)
                                                          : rule->kind == ARGUMENT_TEXTURE);
        break;
    case ARGUMENT_SAMPLER:
        writer_string(writer, pick(mutation, 2) ? "point_repeat" : "linear_clampu_mirrorv");
        break;
    case ARGUMENT_COUNT:
        write_count(mutation, 33);
        break;
    case ARGUMENT_NUMBER:
        write_number(mutation);
        break;
    case ARGUMENT_VECTOR:
        writer_array(writer, rule->length);
        for (uint32_t i = 0; i < rule->length; i++) {
            write_number(mutation);
        }
        break;
    case ARGUMENT_FLAG:
        writer_bool(writer, pick(mutation, 2));
        break;
    case ARGUMENT_CHOICE:
        while (rule->choices && rule->choices[choices]) {
            choices++;
        }
        writer_string(writer, rule->choices ? rule->choices[pick(mutation, choices)] : "");
        break;
    case ARGUMENT_SIZE:
        write_axes(mutation, 33);
        break;
    }
}

// Makes one argument anew, and any that is required and missing. It now and then drops another.
static void write_step(struct mutation *mutation, const struct builtin *builtin,
                       const msgpack_object *arguments)
{
    struct writer *writer = &mutation->writer;
    writer_map(writer, 2);
    writer_field_string(writer, "op", builtin->name);
    writer_field_map(writer, "args", builtin->rule_count);
    uint32_t changed = pick(mutation, builtin->rule_count);
    for (uint32_t i = 0; i < builtin->rule_count; i++) {
        const struct argument_rule *rule = &builtin->rules[i];
        const msgpack_object *old = message_field(arguments, rule->name).object;
        writer_string(writer, rule->name);
        if (i == changed || (rule->required && !old)) {
            write_argument(mutation, rule);
        } else if (old && (rule->required || pick(mutation, 32))) {
            writer_object(writer, old);
        } else {
            writer_nil(writer);
        }
    }
}

// Mostly a value of the same kind, and otherwise of any.
static void write_replacement(struct mutation *mutation, const msgpack_object *old)
{
    struct argument_rule rule = {.kind = pick(mutation, ARGUMENT_SIZE + 1), .length = 4};
    if (pick(mutation, 4)) {
        rule.kind = old->type == MSGPACK_OBJECT_MAP                ? ARGUMENT_DATA
                    : old->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? ARGUMENT_COUNT
                    : old->type == MSGPACK_OBJECT_FLOAT64          ? ARGUMENT_NUMBER
                                                                   : rule.kind;
    }
    write_argument(mutation, &rule);
}

static void walk(struct mutation *mutation, const msgpack_object *object)
{
    struct writer *writer = &mutation->writer;
    bool is_chosen = mutation->visited++ == mutation->chosen;
    struct error error = {0};
    const struct builtin *builtin =
        message_field(object, "op").object
            ? builtin_find(value_text(message_field(object, "op"), &error), &error)
            : NULL;
    if (builtin && (is_chosen || pick(mutation, 2))) {
        write_step(mutation, builtin, message_field(object, "args").object);
    } else if (object->type == MSGPACK_OBJECT_ARRAY && object->via.array.size) {
        uint32_t count = object->via.array.size;
        uint32_t new_count = is_chosen ? count + 2 * pick(mutation, 2) - 1 : count;
        writer_array(writer, new_count);
        for (uint32_t i = 0; i < new_count; i++) {
            walk(mutation, &object->via.array.ptr[i % count]);
        }
    } else if (is_chosen) {
        write_replacement(mutation, object);
    } else if (object->type == MSGPACK_OBJECT_MAP) {
        writer_map(writer, object->via.map.size);
        for (uint32_t i = 0; i < object->via.map.size; i++) {
            writer_object(writer, &object->via.map.ptr[i].key);
            walk(mutation, &object->via.map.ptr[i].val);
        }
    } else {
        writer_object(writer, object);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct mutation mutation = {.random = seed, .chosen = SIZE_MAX};
    msgpack_zone *zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    assert(zone);
    msgpack_object message;
    if (pick(&mutation, 8) && !message_unpack(data, size, zone, &message, &(struct error){0})) {
        walk(&mutation, &message); // only to count the values
        mutation.chosen = pick(&mutation, mutation.visited);
        mutation.visited = 0;
        mutation.writer.bytes.count = 0;
        walk(&mutation, &message);
    }
    size_t written = mutation.writer.bytes.count;
    if (written && written <= most) {
        memcpy(data, mutation.writer.bytes.items, written);
    } else {
        written = LLVMFuzzerMutate(data, size, most);
    }
    writer_free(&mutation.writer);
    msgpack_zone_free(zone);
    return written;
}
