// Kiln's stand-in for Unity's header of this name: the part that means something without a scene.
#ifndef UNITY_CG_INCLUDED
#define UNITY_CG_INCLUDED

#define UNITY_PI 3.14159265358979
#define UNITY_TWO_PI (2 * UNITY_PI)
#define UNITY_FOUR_PI (4 * UNITY_PI)
#define UNITY_HALF_PI (UNITY_PI / 2)
#define UNITY_INV_PI (1 / UNITY_PI)
#define UNITY_INV_TWO_PI (1 / UNITY_TWO_PI)
#define UNITY_INV_FOUR_PI (1 / UNITY_FOUR_PI)
#define UNITY_INV_HALF_PI (1 / UNITY_HALF_PI)

// Unity's engine sets these. Here they are parameters like any other.
cbuffer UnityPerCamera
{
    float4 _Time;
    float4 _SinTime;
    float4 _CosTime;
    float4 unity_DeltaTime;
    float3 _WorldSpaceCameraPos;
    float4 _ProjectionParams;
    float4 _ScreenParams;
    float4 _ZBufferParams;
};

float Linear01Depth(float depth)
{
    return rcp(depth * _ZBufferParams.x + _ZBufferParams.y);
}

float LinearEyeDepth(float depth)
{
    return rcp(depth * _ZBufferParams.z + _ZBufferParams.w);
}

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

#endif
