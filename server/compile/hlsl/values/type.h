// HLSL's types.
#pragma once

#include "server/compile/hlsl/emit/builder.h"

// The scalar types. Of two in an operation, the later one is the result's.
enum base {
    BASE_BOOL,
    BASE_INT8,
    BASE_UINT8,
    BASE_INT16,
    BASE_UINT16,
    BASE_MIN12INT,
    BASE_MIN16INT,
    BASE_MIN16UINT,
    BASE_INT,
    BASE_UINT,
    BASE_INT64,
    BASE_UINT64,
    BASE_FLOAT16,
    BASE_MIN10FLOAT,
    BASE_MIN16FLOAT,
    BASE_HALF,
    BASE_FLOAT,
    BASE_DOUBLE
};

enum type_kind {
    TYPE_VOID,
    TYPE_SCALAR,
    TYPE_VECTOR,
    TYPE_MATRIX,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_RESOURCE,
    TYPE_IGNORED // a string, or a state object of the effects framework
};

enum resource_class {
    CLASS_TEXTURE, // with typed buffers, which Vulkan treats as images too
    CLASS_STRUCTURED,
    CLASS_APPEND,
    CLASS_CONSUME,
    CLASS_BYTES,
    CLASS_CONSTANTS,
    CLASS_SAMPLER,
    CLASS_GRAPHICS // what only other stages have, such as TriangleStream
};

// A kind of resource, such as RWTexture2D.
struct resource_type {
    const char *name;
    enum resource_class class;
    bool is_writable;
    SpvDim dimension;
    uint8_t axes; // of a texel's position, without the layer
    bool is_array, is_multisampled;
    bool has_sampler; // Direct3D 9's sampler2D: a texture and its sampler in one
};

struct type {
    enum type_kind kind;
    enum base base;
    uint8_t rows, columns;      // a scalar or a vector has one row
    enum matrix_order order;    // of a matrix in a buffer
    uint32_t length;            // of an array; 0 until its initial value gives it
    const struct type *element; // of an array or a resource
    struct record *record;
    const struct resource_type *resource;
};

struct member {
    const char *name;
    struct type type;
    const struct token *semantic; // or NULL
    uint32_t first_resource;      // how many the members before it hold
};

// How a value lies in memory.
enum packing {
    PACKING_NONE,      // in a variable, where the driver chooses
    PACKING_TIGHT,     // in a structured or byte-address buffer
    PACKING_REGISTERS, // in a cbuffer, which is made of registers of 16 bytes
    PACKINGS
};

// A struct's definition.
struct record {
    const char *name;
    const struct record *parent; // whose members are its first
    ARRAY(struct member) members;
    struct scope *scope;       // its methods, and other names
    bool is_open, is_complete; // its definition has begun, and ended
    uint32_t components, resources, depth;
    uint32_t free_bits; // in its last member, for bit fields

    // Filled in by layout.c when it first needs them.
    struct record_layout {
        uint32_t id, size, alignment;
        uint32_t *offsets, *indices; // of each member; resources have none in a buffer
    } layouts[PACKINGS];
};

uint32_t base_width(enum base base); // in bits, in a buffer
bool base_is_float(enum base base);
bool base_is_signed(enum base base);     // of an integer
enum base base_unsigned(enum base base); // likewise

struct type type_scalar(enum base base);
struct type type_vector(enum base base, uint32_t columns);
struct type type_matrix(enum base base, uint32_t rows, uint32_t columns);
struct type type_with_base(struct type type, enum base base);

// The row_major matrix that lies in a buffer as this one does if it is stored by columns.
struct type type_transposed(struct type matrix);

// An array of unknown length gets that of `other`. Any other type stays as it is.
struct type type_sized_like(struct type type, struct type other);

// A vector, or a scalar if there is one component.
struct type type_components(enum base base, uint32_t count);

// Both fail if the type grows too large or too deep.
struct type type_array(struct builder *ir, struct type element, uint32_t length);
void type_add_member(struct builder *ir, struct record *record, struct member member);

// A type that HLSL has a name for, such as float3x3 or Texture2D. A resource gets no element.
bool type_from_name(const char *name, struct type *type);
const char *type_name(struct builder *ir, struct type type);

bool type_is_numeric(struct type type); // a scalar, a vector or a matrix
bool type_equal(struct type a, struct type b);
bool type_derives_from(const struct record *record, const struct record *ancestor);

// How many scalars and resources it is made of, and how many of those are resources.
uint32_t type_component_count(struct type type);
uint32_t type_resource_count(struct type type);

// The parts of a value are a vector's components, a matrix's rows, elements or members.
uint32_t type_count_parts(struct type type);
struct type type_of_part(struct type type, uint32_t index);

// How many resources the parts before `index` hold.
uint32_t type_resources_before(struct type type, uint32_t index);
