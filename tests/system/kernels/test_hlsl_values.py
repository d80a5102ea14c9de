"""HLSL gives Direct3D's values. The expected ones are model-derived from HLSL's documented rules.

The driver is slow to start on a kernel, so a group of cases is one kernel of many functions.
"""

import numpy as np
import pytest

INT_MAX, INT_MIN, ALL_BITS = 2**31 - 1, -(2**31), 2**32 - 1

# I, U and Z are zeros that no compiler can fold. put() records an integer exactly.
OPENING = """#pragma kernel Cases
RWStructuredBuffer<uint2> results;
StructuredBuffer<int> zero;
#define I zero[0]
#define U uint(I)
#define Z float(I)
#define NAN asfloat(U + 0x7fc00000)
static uint slot;
void put(float value) { results[slot++] = uint2(1, asuint(value)); }
void put(int value) { results[slot++] = uint2(2, asuint(value)); }
void put(uint value) { results[slot++] = uint2(3, value); }
void put(bool value) { results[slot++] = uint2(3, value); }
"""
TYPES = {1: "f4", 2: "i4", 3: "u4"}
SLOTS = 12

# Each case is (statements, values) or (statements, values, declarations).
ARITHMETIC = {
    "remainders": (
        (
            "put(fmod(Z - 7.5, 2)); put((Z + 7.5) % -2); put((I - 7) % 3); put((I + 7) % (I - 3));"
            "put(7.5 % 2.0); put(-7 % 3); put((int2(I, -8) % 3).y); put(0.15 % 0.05 == 0);"
        ),
        [-1.5, 1.5, -1, 1, 1.5, -1, -2, 1],
    ),
    "compound_assignment": (
        (
            "int a = I + 10; a *= 0.5; put(a); a += -0.5; put(a); uint b = 9; b /= 1.5; put(b);"
            "int2 c = 10; c *= float2(0.5, 0.25); put(c.y); c.xy *= 1.5; put(c.x);"
            "int d[2] = {8, 8}, k = 0; d[k++] *= 0.5; put(d[0]); put(k);"
        ),
        [5, 4, 6, 2, 7, 4, 1],
    ),
    "literals": (
        (
            "put(0xffffffff); put(3000000000 > 0); put((Z + 4294967296.0) / 0xffffffff); put(010);"
            "put(70000.0h); put(1.f); put(2.0.xx.y); put(5L); put(isinf(1.#INF)); put(1e-1);"
        ),
        [ALL_BITS, 1, 1, 8, 70000, 1, 2, 5, 1, 0.1],
    ),
    "constants_saturate": (
        (
            "const float big = 5e9; const uint cut = -2.5; static const float2 pair = -1;"
            "put((uint)BELOW); put((uint)big); put(cut); put((int)(big * BELOW)); put(MADE);"
            "put((uint)pair.x); put(started); put((uint)TABLE[0]); const int n = 2;"
            "float sized[n]; sized[1] = HALF; put(sized[1]);"
        ),
        [0, ALL_BITS, 0, INT_MIN, 0, 0, ALL_BITS, 0, 0.5],
        (
            "static const float BELOW = -3.5, HALF = 0.5; static const uint MADE = BELOW * 2;"
            "static uint started = 5e9; static const float TABLE[2] = { -3.5, 1 };"
        ),
    ),
    "casts_to_shorter_vectors": (
        (
            "float4 v = float4(Z + 3, 4, 5, 6); uint3 i = uint3(U + 1, 2, 3);"
            "put(((float2)v).y); put(length((float2)v)); put(((float3)(v * 2)).z);"
            "put(((int2)v).y);"
            "put(((float2)i).y); put(((float3)-v).y); put(((float2)abs(v)).y); put((float)v);"
            "put(((half2)v.wzy).y); put(((float2)((v))).y); put(((float2)(float3)v).y);"
            "put(((pair)v).y);"
        ),
        [4, 5, 10, 4, 2, -4, 4, 3, 5, 4, 4, 4],
        "typedef float2 pair;",
    ),
    "writes_through_two_swizzles": (
        (
            "float4 v = Z; v.xy.x = 1; v.wzy.xy = float2(2, 3); (v.yz).x = 4; put(v.x); put(v.y);"
            "put(v.z); put(v.w); tinted t; t.rgb = 0; t.rgb.y = 5; v.rgb.b = 6; put(t.rgb.y);"
            "put(v.z);"
        ),
        [1, 4, 3, 2, 5, 6],
        "struct tinted { float3 rgb; };",
    ),
    "rare_intrinsics": (
        (
            "float e; put(frexp(Z + 8, e)); put(e); put(dst(Z + 2, float4(1, 3, 5, 7)).y);"
            "put(cross(int3(I + 1, 0, 0), int3(0, 1, 0)).z); put(step(0, NAN));"
            "put(step(float2(1, 2), Z + 1).x);"
        ),
        [0.5, 4, 6, 1, 0, 1],
    ),
    "large_literals_have_32_bits": (
        "put((U + 2654435761) * 2654435761 >> 24); put(-2147483648); put(I - 1 == 4294967295);",
        [255, INT_MIN, 1],
    ),
    "mixed_signs": (
        (
            "int2 a = I - 4; a /= 2u; put(a.x); int2 b = I - 4; b /= 2; "
            "put(b.x); b /= I + 2; put(b.y);"
            "int c = I - 4; c /= 2; put(c); c %= 5u; put(c); put(I - 1 < 1u);"
        ),
        [INT_MAX - 1, -2, -1, -2, 4, 0],
    ),
    "float_to_integer": (
        (
            "put((uint)(Z - 3.5)); put((uint)(Z + 5e9)); put((int)(Z + 5e9)); put((int)(Z - 5e9));"
            "put((int)NAN); put((uint)NAN); put((int)(Z - 3.5)); put((uint)(Z + 3e9));"
        ),
        [0, ALL_BITS, INT_MAX, INT_MIN, 0, 0, -3, 3_000_000_000],
    ),
    "constant_float_to_integer": (
        "put((uint)-3.5); put((int)5e9); float f = 1.0 - 4.5; uint u = f; put(u);",
        [0, INT_MAX, 0],
    ),
    "vector_float_to_integer": (
        (
            "int3 v = float3(Z + 5e9, NAN, -2.5); put(v.x); put(v.y); put(v.z);"
            "uint2 w = float2(Z - 1, 1e20); put(w.x); put(w.y);"
        ),
        [INT_MAX, 0, -2, 0, ALL_BITS],
    ),
    "shifts": (
        (
            "put((U + 1) << (U + 33)); put(1u << 33); put((I - 8) >> 33); "
            "uint s = 34; put(16u >> s);"
            "put((uint2(1, 1) << uint2(U, U + 35)).y); s <<= 32 + 1; put(s); "
            "put(1 << 1 + 1 << U + 1);"
        ),
        [2, 2, -4, 4, 8, 68, 8],
    ),
    "division_by_zero": (
        "put((U + 5) / U); put((U + 5) % U); put((uint2(6, 6) / uint2(2, U)).y);",
        [ALL_BITS] * 3,
    ),
    "nan": (
        (
            "put(min(NAN, 2)); put(max(3, NAN)); put(saturate(NAN)); put(clamp(NAN, 1, 2));"
            "put(min(float2(1, NAN), 4).y); put(NAN != NAN); put(clamp(Z, 3, 2));"
        ),
        [2, 3, 0, 1, 4, 1, 2],
    ),
    "rounding": (
        "put(round(Z + 2.5)); put(round(Z - 3.5)); put(round(0.5)); put(round(float2(Z, 4.5)).y);",
        [2, -4, 0, 4],
    ),
    "whole_powers": ("put(pow(Z - 3, 2)); put(pow(float2(Z, -2), 3.0).y);", [9, -8]),
    "both_sides_are_evaluated": (
        (
            "int a = 0; bool b = I > 0 && ++a > 0; put(a); b = I == 0 || ++a > 0; put(a);"
            "put(I > 0 ? ++a : 7); put(a); put(I == 0 ? 1.5 : I > 0 ? 2 : bump(a)); put(a);"
        ),
        [1, 2, 7, 3, 1.5, 4],
        "int bump(inout int value) { return ++value; }",
    ),
    "logic_on_vectors": (
        (
            "bool2 b = int2(I, 1) > 0 && int2(1, 1) > 0; "
            "float2 c = b ? float2(1, 2) : float2(3, 4);"
            "put(c.x); put(c.y); bool a = I > 0; a |= I == 0; put(a); put(any(Z + 2));"
        ),
        [3, 2, 1, 1],
    ),
    "intrinsics": (
        (
            "put(mad(I + 16777217, 1, 2)); put(-mad(Z + 1, 2 + 1, 0.5) * 2); put(ldexp(Z + 2, 3));"
            "put(length(int2(I + 3, 4))); put(firstbithigh(U + 8)); "
            "put(f16tof32(f32tof16(Z + 1.5)));"
        ),
        [16777219, -7, 16, 5, 3, 1.5],
    ),
    "waves": (
        "put(WavePrefixSum(U + 2)); put(WavePrefixProduct(U + 2)); put(WaveActiveSum(U + 2));",
        [0, 1, 2],
    ),
    "compare_store": (
        "InterlockedCompareStore(cell, 0, 7); InterlockedCompareStore(cell, 0, 9); put(cell);",
        [7],
        "groupshared uint cell;",
    ),
}

FORMS = {
    "matrices": (
        (
            "float2x2 m = float2x2(Z + 1, 2, 3, 4); put((m * m)[0][1]); put(mul(m, m)[0][1]);"
            "put(((float3x3)2)[I][1]); put(m._m00_m11.y); m._12_21 = float2(7, 8); put(m[1][0]);"
            "put(mul(int2x2(I + 1, 2, 3, 4), int2(1, 1)).y);"
        ),
        [4, 10, 2, 4, 8, 7],
    ),
    "truncation": (
        (
            "float4 v = float4(Z + 1, 2, 3, 4); float3 w = v + 1; put(w.z); float s = -v; put(s);"
            "put((v * w + w.xy).y); w += v; put(w.y); put(dot(v, float3(1, 1, 1))); put(second(v));"
            "int2 n = I > 0 ? w : v; put(n.y); s += v.wz; put(s); put((float)v.zw);"
            "put(mul((float4x4)2, w).w); float2x2 m = (float3x3)5; put(m[1][1]);"
        ),
        [4, -1, 9, 5, 6, 2, 2, 3, 3, 30, 5],
        "float second(float2 pair) { return pair.y; }",
    ),
    "loop_variables": (
        (
            "for (int i = 0; i < 3; i++) {} put(i); "
            "[unroll] for (uint i = 0, j = 1; i < 5; i++) j++;"
            "put(i); put(j); { for (int i = 0; i < 2; i++) {} } put(i); float i = 0.5; put(i);"
        ),
        [3, 5, 6, 5, 0.5],
    ),
    "statics": (
        "put(total); put(twice); tick(); put(tick()); put(flat[I + 1].x); put(open[1].y);",
        [0, 6, 2, 3, 4],
        (
            "static float total; static float once = 3; static float twice = once * 2;"
            "static const float2 flat[2] = {1, 2, 3, 4}; static const float2 open[] = {1, 2, 3, 4};"
            "int tick() { static int ticks; return ++ticks; }"
        ),
    ),
    "uninitialised": (
        "float a; put(a); int b; leave(b); put(b);",
        [0, 0],
        "void leave(out int value) { if (I > 0) value = 3; }",
    ),
    "types": (
        (
            "unsigned int a = U - 1; put(a); unsigned b = 2; put(b); fixed4 c = Z + 0.5; put(c.w);"
            "half h = Z + 70000; put(h); min16int m = I + 70000; put(m); dword d = 1; put(d);"
        ),
        [ALL_BITS, 2, 0.5, 70000, 70000, 1],
    ),
    "structs": (
        "Tally t = (Tally)0; t.add(2); t.add(3); put(t.get()); put(((Tally)t).sum);",
        [5, 5],
        "struct Tally { int sum; void add(int n) { sum += n; } int get() { return sum; } };",
    ),
    "keywords_of_other_languages": (
        "int import = 1, let = 2, This = 3; put(import + let + This);",
        [6],
    ),
    "overloaded_kernel": ("put(Cases(2.0));", [2], "float Cases(float a) { return a; }"),
    "groupshared_in_cbuffer": (
        "tile[1] = 2; put(tile[1] + unset);",
        [2],
        "cbuffer Odd { float unset; static const int TILE = 2; groupshared float tile[TILE]; }",
    ),
    "macros": (
        "put(JOIN(1, 2)); put(TWICE(TWICE(3))); put(SUM(1, 2)); put(CHOSEN); put(SHADER_TARGET);",
        [12, 12, 3, 2, 50],
        (
            "#define JOIN(a, b) a##b\n#define TWICE(x) (2 * \\\n (x))\n#define ADD(a, b) a + b\n"
            "#define SUM(...) ADD(__VA_ARGS__)\n#if !defined(JOIN) || TWICE(1) != 2\n#error no\n"
            "#elif defined SHADER_API_D3D11 && (1 << 3) > 7\n#define CHOSEN 2\n"
            "#else\n#error no\n#endif"
        ),
    ),
    "unity_header": (
        "put(UNITY_TWO_PI); put(GammaToLinearSpaceExact(LinearToGammaSpaceExact(Z + 0.25)));",
        [2 * np.pi, 0.25],
        '#include "UnityCG.cginc"',
    ),
}

LANGUAGE = {
    "inout_is_a_copy": (
        (
            "touch(level); put(level); shared_level = 1; touch(shared_level); put(shared_level);"
            "int a = 1; both(a, a); put(a); float f; give(f); put(f); int2 v = 7; give(v.y);"
            "put(v.y);"
        ),
        [1, 1, 11, 3, 3],
        (
            "static int level = 1; groupshared int shared_level;"
            "void touch(inout int copy) { level = I + 9; shared_level = 9; }"
            "void both(inout int x, inout int y) { x += 5; y += 10;"
            "} void give(out uint u) { u = 3; }"
        ),
    ),
    "atomics_through_parameters": (
        "cells[I + 1] = 4; put(outer(cells[I + 1])); put(cells[1]); clear(cells); put(cells[1]);",
        [4, 6, 0],
        (
            "groupshared uint cells[2];"
            "uint inner(inout uint to) { int old; InterlockedAdd(to, 2, old); return old; }"
            "uint outer(inout uint to) { return inner(to);"
            "} void clear(out uint c[2]) { c[1] = 0; }"
        ),
    ),
    "right_side_first": (
        "int n = I, a[3] = {0, 0, 0}; a[n] = next(n); put(a[1]); n += next(n); put(n);",
        [1, 4],
        "int next(inout int n) { return ++n; }",
    ),
    "halves": (
        (
            "put(f32tof16(Z + 100000)); put(f32tof16(Z - 70000)); put(f32tof16(Z + 1.0009765));"
            "put(f32tof16(Z + 1e-7)); put(f32tof16(1 / Z)); put(isnan(f16tof32(f32tof16(NAN))));"
        ),
        [0x7BFF, 0xFBFF, 0x3C00, 1, 0x7C00, 1],
    ),
    "unusual_operands": (
        (
            "put(abs(U - 2)); put(~(I == 0)); put(atan2(-Z, -1)); put(isnan(atan(NAN)));"
            "put(smoothstep(0.5, 0.5, Z + 2)); put(smoothstep(0.5, 0.5, Z)); put(sign(Z - 2));"
            "put(mul(float1(Z + 2), float2x2(1, 2, 3, 4)).y);"
            "put(determinant(float2x2(Z, 2, 3, 4)));"
            "put(firstbithigh((U + 1ull) << 40)); put(dot4add_i8packed(U + 0x02ff, 0x0304, 1));"
            "put(isinf((Z + 1) / 0));"
        ),
        [ALL_BITS - 1, -2, np.pi, 1, 1, 0, -1, 4, -6, 40, 3, 1],
    ),
    "denormals": (
        (
            "float tiny = asfloat(U + 5); put(asuint(tiny)); put(tiny > 0); put(tiny * 1e30);"
            "put(asuint(asfloat(U + asuint(-1e-30)) * 1e-10)); put(asuint(tiny + tiny));"
            "put((Z + 2e-38) * 1e38);"
        ),
        [5, 0, 0, 0x80000000, 0, 2],
    ),
    "unroll_caps_a_loop": (
        (
            "int n; [unroll(3)] for (n = I; n < 10; n++) {} put(n);"
            "[unroll(9)] while (n < 5) n++; put(n);"
        ),
        [3, 5],
    ),
    "control_flow": (
        "put(pick(I)); put(pick(I + 1)); put(pick(I + 2)); put(pick(I + 7)); put(find(I + 3));",
        [11, 10, 5, 100, 4],
        (
            "int pick(int k) { int r = 0; switch (k) { case 0: r = 1; case 1: r += 10; break;"
            "default: r = 100; break; case 2: case 3: return 5; } return r; }"
            "int find(int k) { int n = 0; do { if (++n <= k) continue; return n; } while (true); }"
        ),
    ),
    "overloads": (
        (
            "put(kind(Z)); put(kind((half)Z)); put(kind((min16float)Z)); put(kind(1));"
            "put(kind(1.0));"
            "put(kind(U)); put(reflect(Z.xx, 1).x);"
            "put(reflect(float3(Z, 1, 0), float3(0, 1, 0)).y);"
            "put(scaled(2)); put(scaled(2, 5));"
        ),
        [1, 2, 3, 4, 1, 4, 9, -1, 6, 10],
        (
            "int kind(float x) { return 1; } int kind(half x) { return 2; }"
            "int kind(min16float x) { return 3; } int kind(int x) { return 4; }"
            "float2 reflect(float2 a, float2 b) { return 9; }"
            "int scaled(int x, int by = 3); int scaled(int x, int by) { return x * by; }"
        ),
    ),
    "flattening": (
        (
            "float2 a = float2(Z + 1, 2); put(float2x4(a, a, a, a)[1][3]); struct Pair p = (Pair)3;"
            "put(p.b); float k[] = { a, p, 7 }; put(k[I + 4]); put(((float2[2])k)[1].x);"
            "put(((float1x2)a)._12); (float2)k = 8; put(k[1] + k[2]); put(k[I == 0]);"
            "put((int2x2(I, 1, 2, 3) > 1 ? 5 : 6)._21); a.yx[I] = 9; put(a.y);"
        ),
        [2, 3, 7, 3, 2, 11, 8, 5, 9],
        "struct Pair { float a; int b; };",
    ),
    "namespaces_and_inheritance": (
        (
            "shapes::Square s; s.side = I + 3; s.grow(); put(s.area()); put(shapes::Shape::SIDES);"
            "put(shapes::ROUND); put((s + s).side); one.grow(); put(one.side); put(sizeof(Pair));"
        ),
        [16, 4, 6, 8, 1, 8],
        (
            "namespace shapes { enum Kind { FLAT = 5, ROUND };"
            "struct Shape { static const int SIDES = 4; int side; void grow() { side++; } };"
            "struct Square : Shape { int area();"
            "Square operator+(Square o) { o.side += side; return o; } };"
            "int Square::area() { return this.side * side; } } static shapes::Square one;"
        ),
    ),
    "bit_fields": (
        (
            "Bits b = (Bits)0; b.low = U + 19; b.signs = -2; b.next = 1; b.low++;"
            "put(b.low); put(b.signs); put(b.next); put(sizeof(Bits));"
        ),
        [4, -2, 1, 8],
        "struct Bits { uint low : 4; int signs : 3; uint next : 30; };",
    ),
    "late_bodies_and_open_arrays": (
        "int two[2] = { 1, 2 }, three[3] = { 3, 4, 5 }; put(at(two) + at(three)); put(early);",
        [6, 3],
        (
            "int at(int any[]) { return any[I + 1]; }"
            "int late(int); static int early = late(2); int late(int n) { return n + 1; }"
        ),
    ),
    "pasting_as_in_fxc": (
        "put(GLUE(width, CHOICE));",
        [8],
        "#define CHOICE 2\n#define GLUE(a, b) a##b\nstatic const int width2 = 8;",
    ),
    "effects_syntax": (
        "put(tuned);",
        [0],
        'float tuned < string label = "x"; >; technique11 T { pass P { SetComputeShader(0); } }',
    ),
    "unity_helpers": (
        (
            "put(DecodeFloatRGBA(EncodeFloatRGBA(Z + 0.3))); put(UNITY_MATRIX_MVP._44);"
            "put(DecodeViewNormalStereo(EncodeViewNormalStereo(float3(Z, 0.6, 0.8)).xyxy).y);"
            "put(UnpackNormal(float4(1, 0.5, 0, 0.8)).z); put(Luminance(Z.xxx));"
            "put(UNITY_MATRIX_V);"
        ),
        [0.3, 0, 0.6, 0.8, 7, 2],
        (
            '#include "UnityCG.cginc"\n'
            "float Luminance(float3 own) { return 7; } static int UNITY_MATRIX_V = 2;"
        ),
    ),
}

# Each buffer that is named in RAMPS holds the floats 0, 1, 2 and so on.
RAMPS = [
    "triples",
    "bodies",
    "frames",
    "rows",
    "raw",
    "plain",
    "flags",
    "ints",
    "bare",
    "truths",
    "several[1]",
]
RESOURCES = {
    "float3_stride": (
        "put(triples[1].x); uint n, s; triples.GetDimensions(n, s); put(n); put(s);",
        [3, 140, 12],
        "StructuredBuffer<float3> triples;",
    ),
    "struct_stride": (
        "put(bodies[1].v.x); put(bodies[2].m);",
        [10, 20],
        "struct Body { float3 p; float3 v; half m; }; StructuredBuffer<Body> bodies;",
    ),
    "matrix_order": (
        "put(frames[1].m[0][1]); put(frames[1].w); put(rows[1].m[0][1]);",
        [13, 19, 7],
        (
            "struct Frame { float3x3 m; float w; }; StructuredBuffer<Frame> frames;"
            "struct Rows { row_major float2x3 m; }; StructuredBuffer<Rows> rows;"
        ),
    ),
    "byte_address": (
        (
            "uint n; raw.GetDimensions(n); put(n); put(asfloat(raw.Load(8)));"
            "put(asfloat(raw.Load3(U + 4).z));"
        ),
        [1680, 2, 3],
        "ByteAddressBuffer raw;",
    ),
    "out_of_range": (
        (
            "put(plain[I + 500]); put(plain[I - 1]); put(plain[U + 0x40000001]);"
            "put(triples[U + 0x15555556].x); put(read(plain, 5)); put(plain[Z + 2.5]);"
        ),
        [0, 0, 0, 0, 5, 2],
        (
            "StructuredBuffer<float> plain : register(t0);"
            "float read(StructuredBuffer<float> from, int at) { return from[at]; }"
        ),
    ),
    "bools": (
        "put(flags[0].a); put(flags[0].b == true); put(on);",
        [0, 1, 1],
        "struct Flags { bool a, b; }; StructuredBuffer<Flags> flags; bool on;",
    ),
    "uniforms": (
        (
            "put(gain); seed += 5; put(seed); put(grid[0][2]); "
            "put(mul(grid, float3(1, 10, 100)).y);"
            "put(weights[I + 2]); put(preset); put(lights[I + 1].power);"
        ),
        [4, 7, 3, 654, 7, 0, 9],
        (
            "const float gain; uint seed; float2x3 grid; float weights[3]; float preset = 3;"
            "struct Light { float power; }; Light lights[2];"
        ),
    ),
    "cbuffer_packing": (
        "put(pair[1]); put(behind); put(next.x); put(placed);",
        [4, 5, 8, 6],
        (
            "cbuffer Packed : register(b0) { float pair[2]; float behind; float3 next; };"
            "cbuffer Placed { float placed : packoffset(c1.z); };"
        ),
    ),
    "matrix_order_of_arrays_and_typedefs": (
        "put(bones[1][0][1]); put(named[0][1]); put(bare[1][0][1]); put(asfloat(ints[1][0][1]));",
        [9, 17, 5, 6],
        (
            "StructuredBuffer<int2x2> ints;\n#pragma pack_matrix(row_major)\n"
            "typedef float2x2 Named; StructuredBuffer<float2x2> bare;\n"
            "#pragma pack_matrix(column_major)\n"
            "cbuffer Skin { row_major float2x2 bones[2]; Named named; };"
        ),
    ),
    "resources_as_values": (
        (
            "put(several[I + 1][3]); put(several[I][3]); put(kept[4]); Holder h = { plain, 2 };"
            "put(h.from[h.at]); if (I == 0) h.from = several[0]; put(h.from[5]); put(truths[0].y);"
        ),
        [3, 0, 4, 2, 0, 1],
        (
            "StructuredBuffer<float> several[2]; static StructuredBuffer<float> kept = plain;"
            "struct Holder { StructuredBuffer<float> from; int at; };"
            "StructuredBuffer<bool2> truths;"
        ),
    ),
    "signed_atomics_on_bytes": (
        (
            "words.Store(0, 5); words.InterlockedMin(0, I - 3); put(asint(words.Load(0)));"
            "words.InterlockedMin(0, U + 7); put(words.Load(0)); put(raw.Load<Body>(8).m);"
        ),
        [-3, 7, 8],
        "RWByteAddressBuffer words;",
    ),
    "counters": (
        (
            "put(counted.IncrementCounter()); put(counted.IncrementCounter());"
            "put(counted.DecrementCounter()); counted[Z + 1] = 4; put(fill(counted));"
        ),
        [0, 1, 1, 5],
        (
            "RWStructuredBuffer<int> counted : register(u0);"
            "int fill(RWStructuredBuffer<int> to) { to[0] = 1; return to[0] + to[1]; }"
        ),
    ),
    "texels": (
        (
            "uint3 at = U; image[at] = 1; image[at.xy].y = 5; put(image[at.xy].y);"
            "scale(image[at.xy]); put(image[at.xy].x); put(image.Length.y);"
            "uint w, h; image.GetDimensions(w, h); put(w); put(image[int2(I - 1, 0)].x);"
        ),
        [5, 3, 2, 4, 0],
        "RWTexture2D<float4> image; void scale(inout float4 texel) { texel *= 3; }",
    ),
}
RESOURCE_ARGUMENTS = [
    *(f"--in={name}=ramp.bin" for name in RAMPS),
    *["--in=Packed=packed.bin", "--in=Placed=placed.bin", "--new=counted=2", "--new=image=4x2"],
    *["--set=on=1", "--set=gain=4", "--set=seed=2", "--set=grid=1,2,3,4,5,6"],
    *["--set=weights=5,6,7", "--set=lights[1].power=9"],
    *["--in=Skin=skin.bin", "--new=several[0]=8", "--new=words=1"],
]


@pytest.mark.parametrize(
    ("cases", "arguments"),
    [(ARITHMETIC, []), (FORMS, []), (LANGUAGE, []), (RESOURCES, RESOURCE_ARGUMENTS)],
    ids=["arithmetic", "forms", "language", "resources"],
)
def test_values_are_those_of_direct3d(kiln, cases, arguments):
    source, calls = OPENING, ""
    for index, (name, (statements, _, *declarations)) in enumerate(cases.items()):
        source += "\n".join([*declarations, f"void case_{name}() {{ {statements} }}\n"])
        calls += f"slot = {index * SLOTS}; case_{name}();\n"
    kiln.put("cases.compute", f"{source}[numthreads(1, 1, 1)] void Cases() {{\n{calls}}}\n")
    for name, count in [("ramp", 420), ("packed", 11), ("placed", 7), ("skin", 24)]:
        kiln.put(f"{name}.bin", np.arange(count, dtype="f4").tobytes())
    results = [f"--new=results={len(cases) * SLOTS}", "--out=results=results.npy"]
    kiln("run", "cases.compute", "--groups=1", "--new=zero=1", *results, *arguments)

    wrong = {}
    table = kiln.take("results.npy").reshape(-1, SLOTS, 2)
    for (name, case), slots in zip(cases.items(), table, strict=True):
        got = [bits.view(TYPES[kind]).item() for kind, bits in slots if kind]
        want = [pytest.approx(x, rel=1e-4) if isinstance(x, float) else x for x in got]
        if case[1] != want:
            wrong[name] = got
    assert wrong == {}


def test_one_component_of_a_texel_is_updated(kiln):
    source = """RWTexture2D<float4> t;
[numthreads(1, 1, 1)]
void Main(uint2 id : SV_DispatchThreadID) { t[id] = 2; t[id].y *= 1 + 2; t[id + 0].w -= 3; }
"""
    kiln("run", kiln.put("texel.hlsl", source), "--groups=1", "--new=t=1x1", "--out=t=t.npy")
    assert kiln.take("t.npy").ravel().tolist() == [2, 6, 2, -1]


def test_a_byte_address_store_converts_its_value(kiln):
    source = """RWByteAddressBuffer b;
[numthreads(1, 1, 1)] void Main() { b.Store(0, 2.9); b.Store(4, -1); b.Store(8, asuint(1.0)); }
"""
    kiln("run", kiln.put("store.hlsl", source), "--groups=1", "--new=b=3", "--out=b=b.npy")
    assert kiln.take("b.npy").tolist() == [2, ALL_BITS, 0x3F800000]


@pytest.mark.parametrize(
    ("use", "want"), [("IncrementCounter() + a.IncrementCounter()", 1), ("Length", 5)]
)
def test_a_parameter_is_not_taken_for_the_global_of_its_name(kiln, use, want):
    source = f"""RWStructuredBuffer<uint> a, b;
uint ask(RWStructuredBuffer<uint> a) {{ return a.{use}; }}
[numthreads(1, 1, 1)] void Main() {{ a.IncrementCounter(); a[0] = ask(b); b[0] = 1; }}
"""
    run = ("run", kiln.put("hidden.hlsl", source), "--groups=1", "--new=a=1", "--new=b=5")
    kiln(*run, "--out=a=a.npy")
    assert kiln.take("a.npy").tolist() == [want]


def test_a_cast_to_fewer_bools_keeps_the_first_ones(kiln):
    source = """RWStructuredBuffer<uint2> b;
[numthreads(1, 1, 1)] void Main() { b[0] = (bool2)float4(b[0].x, 3, 0, 0); }
"""
    kiln("run", kiln.put("cast.hlsl", source), "--groups=1", "--new=b=1", "--out=b=b.npy")
    assert kiln.take("b.npy").ravel().tolist() == [0, 1]


def test_quads_are_squares_in_a_group_of_several_rows(kiln):
    source = """RWTexture2D<float4> t;
[numthreads(8, 4, 1)] void Main(uint2 id : SV_DispatchThreadID, uint index : SV_GroupIndex) {
    t[id] = uint4(index, QuadReadAcrossX(index), QuadReadAcrossY(index), QuadReadLaneAt(index, 3));
}
"""
    kiln("run", kiln.put("quads.hlsl", source), "--groups=1", "--new=t=8x4", "--out=t=t.npy")
    index = np.arange(32).reshape(4, 8)
    want = np.stack([index, index ^ 1, index ^ 8, index | 9], -1)
    assert kiln.take("t.npy").tolist() == want.tolist()


def test_sampling(kiln):
    source = """Texture2D<float> t; sampler point_clamp; sampler2D old;
RWStructuredBuffer<float4> o;
[numthreads(1, 1, 1)] void Main() {
    o[0] = t.GatherRed(point_clamp, float2(0.25, 0.5), 0, int2(1, 0), int2(2, 0), int2(1, 0));
    [unroll] for (int i = 0; i < 4; i++) o[1][i] = t.SampleLevel(point_clamp, 0.1, 0, int2(i, 1));
    o[2] = float4(t.Load(0, int2(2, 1)), tex2Dlod(old, float4(0.375, 0.25, 0, 0)).r, t.Length);
}
"""
    kiln.put("t.npy", np.array([[1, 2, 3, 4], [5, 6, 7, 8]], "f4"))
    inputs = ["--in=t=t.npy", "--in=old=t.npy", "--new=o=3"]
    kiln("run", kiln.put("sample.hlsl", source), "--groups=1", *inputs, "--out=o=o.npy")
    assert kiln.take("o.npy").tolist() == [[5, 7, 4, 2], [5, 6, 7, 8], [7, 2, 4, 2]]
