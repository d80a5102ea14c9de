// Kiln's stand-in for Unity's header of this name. Unity's engine sets these variables. Here they
// are parameters like any other, and zero unless a job sets them.
#ifndef UNITY_SHADER_VARIABLES_INCLUDED
#define UNITY_SHADER_VARIABLES_INCLUDED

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

cbuffer UnityPerCameraRare
{
    float4 unity_CameraWorldClipPlanes[6];
    float4x4 unity_CameraProjection;
    float4x4 unity_CameraInvProjection;
    float4x4 unity_WorldToCamera;
    float4x4 unity_CameraToWorld;
    float4 unity_OrthoParams;
    float4 _WorldSpaceLightPos0;
};

cbuffer UnityPerDraw
{
    float4x4 unity_ObjectToWorld;
    float4x4 unity_WorldToObject;
    float4 unity_LODFade;
    float4 unity_WorldTransformParams;
};

cbuffer UnityPerFrame
{
    float4x4 glstate_matrix_projection;
    float4x4 unity_MatrixV;
    float4x4 unity_MatrixInvV;
    float4x4 unity_MatrixVP;
};

static const int unity_StereoEyeIndex = 0;

// Unity has these as macros. As variables, they give way to a shader's own of the same name.
static const float4x4 UNITY_MATRIX_M = unity_ObjectToWorld;
static const float4x4 UNITY_MATRIX_V = unity_MatrixV;
static const float4x4 UNITY_MATRIX_I_V = unity_MatrixInvV;
static const float4x4 UNITY_MATRIX_P = glstate_matrix_projection;
static const float4x4 UNITY_MATRIX_VP = unity_MatrixVP;
static const float4x4 UNITY_MATRIX_MV = mul(unity_MatrixV, unity_ObjectToWorld);
static const float4x4 UNITY_MATRIX_MVP = mul(unity_MatrixVP, unity_ObjectToWorld);
static const float4x4 UNITY_MATRIX_T_MV = transpose(UNITY_MATRIX_MV);
static const float4x4 UNITY_MATRIX_IT_MV = transpose(mul(unity_WorldToObject, unity_MatrixInvV));

#endif
