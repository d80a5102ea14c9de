// Kiln's stand-in for Unity's header of this name: the part that means something without a scene.
#ifndef UNITY_CG_INCLUDED
#define UNITY_CG_INCLUDED

#include "UnityShaderVariables.cginc"

#define UNITY_PI 3.14159265358979
#define UNITY_TWO_PI (2 * UNITY_PI)
#define UNITY_FOUR_PI (4 * UNITY_PI)
#define UNITY_HALF_PI (UNITY_PI / 2)
#define UNITY_INV_PI (1 / UNITY_PI)
#define UNITY_INV_TWO_PI (1 / UNITY_TWO_PI)
#define UNITY_INV_FOUR_PI (1 / UNITY_FOUR_PI)
#define UNITY_INV_HALF_PI (1 / UNITY_HALF_PI)

#define TRANSFORM_TEX(at, name) ((at).xy * name##_ST.xy + name##_ST.zw)
#define DECODE_EYEDEPTH(depth) LinearEyeDepth(depth)

// Depth

float Linear01Depth(float depth)
{
    return rcp(depth * _ZBufferParams.x + _ZBufferParams.y);
}

float LinearEyeDepth(float depth)
{
    return rcp(depth * _ZBufferParams.z + _ZBufferParams.w);
}

// Colour

// The two halves of the sRGB curve.
float GammaToLinearSpaceExact(float encoded)
{
    float curve = encoded < 1 ? pow((encoded + 0.055) / 1.055, 2.4) : pow(encoded, 2.2);
    return encoded <= 0.04045 ? encoded / 12.92 : curve;
}

float LinearToGammaSpaceExact(float light)
{
    float curve = light < 1 ? 1.055 * pow(light, 1 / 2.4) - 0.055 : pow(light, 1 / 2.2);
    return light <= 0.0031308 ? 12.92 * max(light, 0) : curve;
}

// Unity's quicker approximations of those two.
float3 GammaToLinearSpace(float3 encoded)
{
    return ((0.305306011 * encoded + 0.682171111) * encoded + 0.012522878) * encoded;
}

float3 LinearToGammaSpace(float3 light)
{
    return max(1.055 * pow(max(light, 0), 1 / 2.4) - 0.055, 0);
}

// A project is in linear colour space unless -D UNITY_COLORSPACE_GAMMA says otherwise.
#ifdef UNITY_COLORSPACE_GAMMA
static const float4 unity_ColorSpaceGrey = 0.5;
static const float4 unity_ColorSpaceDouble = 2;
static const float4 unity_ColorSpaceLuminance = float4(0.22, 0.707, 0.071, 0);
#else
static const float4 unity_ColorSpaceGrey = float4(0.214041144.xxx, 0.5);
static const float4 unity_ColorSpaceDouble = float4(4.5947938.xxx, 2);
static const float4 unity_ColorSpaceLuminance = float4(0.0396819152, 0.45802179, 0.00609653955, 1);
#endif

bool IsGammaSpace()
{
    return unity_ColorSpaceLuminance.a == 0;
}

float Luminance(float3 color)
{
    return dot(color, unity_ColorSpaceLuminance.rgb);
}

float LinearRgbToLuminance(float3 light)
{
    return dot(light, float3(0.2126729, 0.7151522, 0.072175));
}

// `scale` is the texture's _HDR vector: a factor, an exponent, and in w whether alpha counts.
float3 DecodeHDR(float4 texel, float4 scale)
{
    float alpha = lerp(1, texel.a, scale.w);
    return texel.rgb * scale.x * (IsGammaSpace() ? alpha : pow(alpha, scale.y));
}

// Packing. A number from 0 to just under 1 is written as digits of base 255.

float4 EncodeFloatRGBA(float value)
{
    float4 rest = frac(value * float4(1, 255, 255 * 255, 255 * 255 * 255));
    return rest - rest.yzww / 255;
}

float DecodeFloatRGBA(float4 digits)
{
    return dot(digits, 1 / float4(1, 255, 255 * 255, 255 * 255 * 255));
}

float2 EncodeFloatRG(float value)
{
    float2 rest = frac(value * float2(1, 255));
    return float2(rest.x - rest.y / 255, rest.y);
}

float DecodeFloatRG(float2 digits)
{
    return digits.x + digits.y / 255;
}

// A stereographic projection of a normal in view space.
static const float unity_StereographicScale = 1.7777;

float2 EncodeViewNormalStereo(float3 normal)
{
    return normal.xy / (normal.z + 1) / unity_StereographicScale * 0.5 + 0.5;
}

float3 DecodeViewNormalStereo(float4 texel)
{
    float2 plane = (2 * texel.xy - 1) * unity_StereographicScale;
    float factor = 2 / (dot(plane, plane) + 1);
    return float3(factor * plane, factor - 1);
}

float4 EncodeDepthNormal(float depth, float3 normal)
{
    return float4(EncodeViewNormalStereo(normal), EncodeFloatRG(depth));
}

void DecodeDepthNormal(float4 texel, out float depth, out float3 normal)
{
    depth = DecodeFloatRG(texel.zw);
    normal = DecodeViewNormalStereo(texel);
}

// A normal map has x in alpha or in red, with 1 in the other, and y in green.
float3 UnpackNormalWithScale(float4 texel, float scale)
{
    float2 across = (2 * float2(texel.r * texel.a, texel.g) - 1) * scale;
    return float3(across, sqrt(1 - saturate(dot(across, across))));
}

float3 UnpackNormal(float4 texel)
{
    return UnpackNormalWithScale(texel, 1);
}

// Spaces

float4 UnityWorldToClipPos(float3 world)
{
    return mul(unity_MatrixVP, float4(world, 1));
}

float4 UnityViewToClipPos(float3 view)
{
    return mul(glstate_matrix_projection, float4(view, 1));
}

float3 UnityWorldToViewPos(float3 world)
{
    return mul(unity_MatrixV, float4(world, 1)).xyz;
}

float4 UnityObjectToClipPos(float3 position)
{
    return mul(unity_MatrixVP, mul(unity_ObjectToWorld, float4(position, 1)));
}

float4 UnityObjectToClipPos(float4 position)
{
    return UnityObjectToClipPos(position.xyz);
}

float3 UnityObjectToViewPos(float3 position)
{
    return mul(unity_MatrixV, mul(unity_ObjectToWorld, float4(position, 1))).xyz;
}

float3 UnityObjectToViewPos(float4 position)
{
    return UnityObjectToViewPos(position.xyz);
}

float3 UnityObjectToWorldDir(float3 direction)
{
    return normalize(mul((float3x3)unity_ObjectToWorld, direction));
}

float3 UnityWorldToObjectDir(float3 direction)
{
    return normalize(mul((float3x3)unity_WorldToObject, direction));
}

float3 UnityObjectToWorldNormal(float3 normal)
{
    return normalize(mul(normal, (float3x3)unity_WorldToObject));
}

float3 UnityWorldSpaceViewDir(float3 world)
{
    return _WorldSpaceCameraPos - world;
}

float4 ComputeScreenPos(float4 clipped)
{
    return float4((clipped.xy * float2(1, _ProjectionParams.x) + clipped.w) / 2, clipped.zw);
}

#endif
