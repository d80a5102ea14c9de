// Cooperative matrices (SPV_KHR_cooperative_matrix), declared by their numbers in the SPIR-V
// specification, because Debian 12's glslang is older than the extension.
//
// That glslang takes only plain constants as the operands of a type. So a matrix's component type
// and sizes are written with the placeholders below, which ../resolve_types.py then replaces.
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_memory_scope_semantics : require

// Stand for a type, and for the specialisation constant with an id.
const float TYPE_FLOAT16 = 16, TYPE_FLOAT32 = 32;
const uint SPECIALISED = 1000;

const uint USE_A = 0, USE_B = 1, USE_ACCUMULATOR = 2;
const uint ROW_MAJOR = 0;

#define OP_COMPOSITE_CONSTRUCT 80
#define OP_TYPE_MATRIX 4456
#define OP_MATRIX_LOAD 4457
#define OP_MATRIX_STORE 4458
#define OP_MATRIX_MULTIPLY_ADD 4459
#define CAPABILITY_FLOAT16 9
#define CAPABILITY_MATRICES 6022

// Memory operands: NonPrivatePointer, with MakePointerVisible or Available.
#define SHARED_READ 0x30
#define SHARED_WRITE 0x28

// Whoever includes this defines the ids of the constants that give the product's shape.
#define MATRIX(type, rows_id, columns_id, use)                                                     \
    spirv_type(extensions = ["SPV_KHR_cooperative_matrix"],                                        \
               capabilities = [ CAPABILITY_MATRICES, CAPABILITY_FLOAT16 ], id = OP_TYPE_MATRIX,    \
               type, gl_ScopeSubgroup, SPECIALISED + rows_id, SPECIALISED + columns_id, use)
#define MatrixA MATRIX(TYPE_FLOAT16, M_ID, K_ID, USE_A)
#define MatrixB MATRIX(TYPE_FLOAT16, K_ID, N_ID, USE_B)
#define Accumulator MATRIX(TYPE_FLOAT32, M_ID, N_ID, USE_ACCUMULATOR)

spirv_instruction(id = OP_COMPOSITE_CONSTRUCT) Accumulator filled_with(float value);
spirv_instruction(id = OP_MATRIX_MULTIPLY_ADD) Accumulator
    multiply_add(MatrixA, MatrixB, Accumulator);
