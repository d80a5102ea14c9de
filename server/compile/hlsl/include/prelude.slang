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

// A cast to a shorter vector keeps the first components.
#define KILN_SHORTER(TO, FROM) \
    extension vector<TO, 2> { \
        __init(vector<FROM, 3> v) { this = vector<TO, 2>(v.xy); } \
        __init(vector<FROM, 4> v) { this = vector<TO, 2>(v.xy); } } \
    extension vector<TO, 3> { __init(vector<FROM, 4> v) { this = vector<TO, 3>(v.xyz); } }
#define KILN_SHORTER_TO(TO) KILN_SHORTER(TO, float) KILN_SHORTER(TO, int) KILN_SHORTER(TO, uint)
KILN_SHORTER_TO(float)
KILN_SHORTER_TO(int)
KILN_SHORTER_TO(uint)

// Hides a literal from Slang, which folds conversions to integers without saturating.
[ForceInline] float __kiln_literal(float value)
{
    return spirv_asm { result:$$float = OpCopyObject $value };
}

// Wraps the operand of a cast to a struct, to refuse a scalar: Slang would set only the first
// member.
T __kiln_same<T>(T value) { return value; }

// Returns what the counter held before.
uint __kiln_count(RWStructuredBuffer<int> counter, int step)
{
    int before;
    InterlockedAdd(counter[0], step, before);
    return uint(before);
}

// Slang's own dst() crashes the compiler, and `dst` is too common a name to overload.
float4 __kiln_dst(float4 a, float4 b) { return float4(1, a.y * b.y, a.z, b.w); }

// Direct3D's exponent is a float.
float frexp(float x, out float exponent) { int e; float m = frexp(x, e); exponent = e; return m; }
vector<float, N> frexp<let N : int>(vector<float, N> x, out vector<float, N> exponent)
{
    vector<int, N> e;
    vector<float, N> m = frexp(x, e);
    exponent = e;
    return m;
}

// Slang would make a floating-point instruction with integer operands.
float3 cross(int3 a, int3 b) { return cross(float3(a), float3(b)); }
float3 cross(uint3 a, uint3 b) { return cross(float3(a), float3(b)); }
