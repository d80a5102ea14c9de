// What Unity defines for every compute shader on Direct3D 11. Kiln reads it before each file.
#ifndef HLSL_SUPPORT_INCLUDED
#define HLSL_SUPPORT_INCLUDED

#define KILN 1
#define SHADER_API_D3D11 1
#define SHADER_API_DESKTOP 1
#define SHADER_STAGE_COMPUTE 1
#define SHADER_TARGET 50
#define UNITY_VERSION 202230
#define UNITY_COMPILER_HLSL 1
#define UNITY_REVERSED_Z 1
#define UNITY_NEAR_CLIP_VALUE (1.0)
#define UNITY_UV_STARTS_AT_TOP 1

#define CBUFFER_START(name) cbuffer name {
#define CBUFFER_END };

#define UNITY_BRANCH [branch]
#define UNITY_FLATTEN [flatten]
#define UNITY_UNROLL [unroll]
#define UNITY_UNROLLX(count) [unroll(count)]
#define UNITY_LOOP [loop]
#define UNITY_FASTOPT [fastopt]

#define UNITY_INITIALIZE_OUTPUT(type, name) name = (type)0;

#define sampler2D_float sampler2D
#define sampler2D_half sampler2D
#define sampler3D_float sampler3D
#define sampler3D_half sampler3D
#define samplerCUBE_float samplerCUBE
#define samplerCUBE_half samplerCUBE
#define Texture2D_float Texture2D
#define Texture2D_half Texture2D
#define Texture3D_float Texture3D
#define Texture3D_half Texture3D

#define UNITY_DECLARE_DEPTH_TEXTURE(name) sampler2D name
#define SAMPLE_DEPTH_TEXTURE_LOD(name, at) tex2Dlod(name, at).r
#define UNITY_SAMPLE_DEPTH(texel) (texel).r

#define UNITY_DECLARE_TEX2D(name) Texture2D name; SamplerState sampler##name
#define UNITY_DECLARE_TEX3D(name) Texture3D name; SamplerState sampler##name
#define UNITY_DECLARE_TEXCUBE(name) TextureCube name; SamplerState sampler##name
#define UNITY_DECLARE_TEX2DARRAY(name) Texture2DArray name; SamplerState sampler##name
#define UNITY_DECLARE_TEX2D_NOSAMPLER(name) Texture2D name
#define UNITY_DECLARE_TEXCUBEARRAY(name) TextureCubeArray name; SamplerState sampler##name
#define UNITY_SAMPLE_TEXCUBEARRAY_LOD(name, at, level) name.SampleLevel(sampler##name, at, level)
#define UNITY_SAMPLE_TEX2D_SAMPLER_LOD(name, of, at, level) name.SampleLevel(sampler##of, at, level)
#define UNITY_SAMPLE_TEX2D_LOD(name, at, level) name.SampleLevel(sampler##name, at, level)
#define UNITY_SAMPLE_TEX3D_LOD(name, at, level) name.SampleLevel(sampler##name, at, level)
#define UNITY_SAMPLE_TEXCUBE_LOD(name, at, level) name.SampleLevel(sampler##name, at, level)
#define UNITY_SAMPLE_TEX2DARRAY_LOD(name, at, level) name.SampleLevel(sampler##name, at, level)

#endif
