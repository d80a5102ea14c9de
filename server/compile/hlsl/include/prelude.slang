// What Slang is given before each shader: overloads that give Direct3D's meaning to forms that it
// would read otherwise, and the helpers that the rewrites call.

// Slang would convert the right side to an integer first, so that 10 *= 0.5 gave 0.
#define KILN_COMPOUND(ASSIGN, OP) \
    T operator ASSIGN<T : __BuiltinIntegerType, F : __BuiltinFloatingPointType>(inout T a, F b) \
    { a = __kiln_integer<T>(__kiln_real<F>(a) OP b); return a; } \
    vector<T, N> operator ASSIGN<T : __BuiltinIntegerType, F : __BuiltinFloatingPointType, let N : int>( \
        inout vector<T, N> a, vector<F, N> b) \
    { for (int i = 0; i < N; i++) { a[i] ASSIGN b[i]; } return a; } \
    vector<T, N> operator ASSIGN<T : __BuiltinIntegerType, F : __BuiltinFloatingPointType, let N : int>( \
        inout vector<T, N> a, F b) \
    { for (int i = 0; i < N; i++) { a[i] ASSIGN b; } return a; }

__intrinsic_op(castFloatToInt) T __kiln_integer<T : __BuiltinIntegerType, F : __BuiltinFloatingPointType>(F value);
__intrinsic_op(castIntToFloat) F __kiln_real<F : __BuiltinFloatingPointType, T : __BuiltinIntegerType>(T value);
KILN_COMPOUND(+=, +)
KILN_COMPOUND(-=, -)
KILN_COMPOUND(*=, *)
KILN_COMPOUND(/=, /)
KILN_COMPOUND(%=, %)

// An unsigned right side makes the division unsigned.
#define KILN_DIVISION(ASSIGN, OP) \
    int operator ASSIGN(inout int a, uint b) { a = int(uint(a) OP b); return a; } \
    vector<int, N> operator ASSIGN<let N : int>(inout vector<int, N> a, vector<uint, N> b) \
    { a = vector<int, N>(vector<uint, N>(a) OP b); return a; } \
    vector<int, N> operator ASSIGN<let N : int>(inout vector<int, N> a, uint b) \
    { a = vector<int, N>(vector<uint, N>(a) OP b); return a; }
KILN_DIVISION(/=, /)
KILN_DIVISION(%=, %)

// Where a vector and a matrix differ in size, Direct3D cuts the larger down.
float4 mul(float4x4 m, float3 v) { return mul((float4x3)m, v); }
float4 mul(float3 v, float4x4 m) { return mul(v, (float3x4)m); }
float3 mul(float3x4 m, float3 v) { return mul((float3x3)m, v); }
float3 mul(float3 v, float4x3 m) { return mul(v, (float3x3)m); }
float3 mul(float3x3 m, float4 v) { return mul(m, v.xyz); }
float3 mul(float4 v, float3x3 m) { return mul(v.xyz, m); }

// Hides a literal from Slang, which folds conversions to integers without saturating.
[ForceInline] float __kiln_literal(float value)
{
    return spirv_asm { result:$$float = OpCopyObject $value };
}

// Slang casts a scalar to a struct by setting the first member alone.
T __kiln_same<T>(T value) { return value; }

// Returns what the counter held before.
uint __kiln_count(RWStructuredBuffer<int> counter, int step)
{
    int before;
    InterlockedAdd(counter[0], step, before);
    return uint(before);
}
