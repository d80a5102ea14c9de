// Unity's three lists of pixel formats, with their numbers, less those of depth and compressed textures.
using System.Collections.Generic;
using System.Linq;
using Kiln.Unity;

namespace UnityEngine
{
    public enum TextureFormat
    {
        Alpha8 = 1, RGB24 = 3, RGBA32 = 4, ARGB32 = 5, R16 = 9, BGRA32 = 14, RHalf = 15, RGHalf = 16, RGBAHalf = 17,
        RFloat = 18, RGFloat = 19, RGBAFloat = 20, RG16 = 62, R8 = 63, RG32 = 72, RGB48 = 73, RGBA64 = 74,
    }

    public enum RenderTextureFormat
    {
        ARGB32 = 0, Depth = 1, ARGBHalf = 2, Default = 7, ARGB2101010 = 8, DefaultHDR = 9, ARGB64 = 10, ARGBFloat = 11,
        RGFloat = 12, RGHalf = 13, RFloat = 14, RHalf = 15, R8 = 16, ARGBInt = 17, RGInt = 18, RInt = 19, BGRA32 = 20,
        RGB111110Float = 22, RG32 = 23, RGBAUShort = 24, RG16 = 25, R16 = 28,
    }
}

namespace UnityEngine.Experimental.Rendering
{
    public enum DefaultFormat
    {
        LDR, HDR,
    }

    public enum TextureCreationFlags
    {
        None = 0, MipChain = 1, DontInitializePixels = 4,
    }

    // PixelFormat reads each format's layout from its name.
    public enum GraphicsFormat
    {
        None,
        R8_SRGB, R8G8_SRGB, R8G8B8_SRGB, R8G8B8A8_SRGB,
        R8_UNorm, R8G8_UNorm, R8G8B8_UNorm, R8G8B8A8_UNorm,
        R8_SNorm, R8G8_SNorm, R8G8B8_SNorm, R8G8B8A8_SNorm,
        R8_UInt, R8G8_UInt, R8G8B8_UInt, R8G8B8A8_UInt,
        R8_SInt, R8G8_SInt, R8G8B8_SInt, R8G8B8A8_SInt,
        R16_UNorm, R16G16_UNorm, R16G16B16_UNorm, R16G16B16A16_UNorm,
        R16_SNorm, R16G16_SNorm, R16G16B16_SNorm, R16G16B16A16_SNorm,
        R16_UInt, R16G16_UInt, R16G16B16_UInt, R16G16B16A16_UInt,
        R16_SInt, R16G16_SInt, R16G16B16_SInt, R16G16B16A16_SInt,
        R32_UInt, R32G32_UInt, R32G32B32_UInt, R32G32B32A32_UInt,
        R32_SInt, R32G32_SInt, R32G32B32_SInt, R32G32B32A32_SInt,
        R16_SFloat, R16G16_SFloat, R16G16B16_SFloat, R16G16B16A16_SFloat,
        R32_SFloat, R32G32_SFloat, R32G32B32_SFloat, R32G32B32A32_SFloat,
        B8G8R8A8_SRGB = 57, B8G8R8A8_UNorm = 59, B10G11R11_UFloatPack32 = 74, A2B10G10R10_UNormPack32 = 75,
    }

    // The colour space is Gamma, in which no format converts, so `isSRGB` changes nothing.
    public static class GraphicsFormatUtility
    {
        static readonly Dictionary<TextureFormat, GraphicsFormat> textures =
            new Dictionary<TextureFormat, GraphicsFormat>
            {
                [TextureFormat.R8] = GraphicsFormat.R8_UNorm,
                [TextureFormat.RG16] = GraphicsFormat.R8G8_UNorm,
                [TextureFormat.RGB24] = GraphicsFormat.R8G8B8_UNorm,
                [TextureFormat.RGBA32] = GraphicsFormat.R8G8B8A8_UNorm,
                [TextureFormat.ARGB32] = GraphicsFormat.R8G8B8A8_UNorm,
                [TextureFormat.Alpha8] = GraphicsFormat.R8G8B8A8_UNorm,
                [TextureFormat.BGRA32] = GraphicsFormat.B8G8R8A8_UNorm,
                [TextureFormat.R16] = GraphicsFormat.R16_UNorm,
                [TextureFormat.RG32] = GraphicsFormat.R16G16_UNorm,
                [TextureFormat.RGB48] = GraphicsFormat.R16G16B16_UNorm,
                [TextureFormat.RGBA64] = GraphicsFormat.R16G16B16A16_UNorm,
                [TextureFormat.RHalf] = GraphicsFormat.R16_SFloat,
                [TextureFormat.RGHalf] = GraphicsFormat.R16G16_SFloat,
                [TextureFormat.RGBAHalf] = GraphicsFormat.R16G16B16A16_SFloat,
                [TextureFormat.RFloat] = GraphicsFormat.R32_SFloat,
                [TextureFormat.RGFloat] = GraphicsFormat.R32G32_SFloat,
                [TextureFormat.RGBAFloat] = GraphicsFormat.R32G32B32A32_SFloat,
            };

        static readonly Dictionary<RenderTextureFormat, GraphicsFormat> targets =
            new Dictionary<RenderTextureFormat, GraphicsFormat>
            {
                [RenderTextureFormat.R8] = GraphicsFormat.R8_UNorm,
                [RenderTextureFormat.RG16] = GraphicsFormat.R8G8_UNorm,
                [RenderTextureFormat.ARGB32] = GraphicsFormat.R8G8B8A8_UNorm,
                [RenderTextureFormat.Default] = GraphicsFormat.R8G8B8A8_UNorm,
                [RenderTextureFormat.BGRA32] = GraphicsFormat.B8G8R8A8_UNorm,
                [RenderTextureFormat.R16] = GraphicsFormat.R16_UNorm,
                [RenderTextureFormat.RG32] = GraphicsFormat.R16G16_UNorm,
                [RenderTextureFormat.ARGB64] = GraphicsFormat.R16G16B16A16_UNorm,
                [RenderTextureFormat.RGBAUShort] = GraphicsFormat.R16G16B16A16_UInt,
                [RenderTextureFormat.RInt] = GraphicsFormat.R32_SInt,
                [RenderTextureFormat.RGInt] = GraphicsFormat.R32G32_SInt,
                [RenderTextureFormat.ARGBInt] = GraphicsFormat.R32G32B32A32_SInt,
                [RenderTextureFormat.RHalf] = GraphicsFormat.R16_SFloat,
                [RenderTextureFormat.RGHalf] = GraphicsFormat.R16G16_SFloat,
                [RenderTextureFormat.ARGBHalf] = GraphicsFormat.R16G16B16A16_SFloat,
                [RenderTextureFormat.DefaultHDR] = GraphicsFormat.R16G16B16A16_SFloat,
                [RenderTextureFormat.RFloat] = GraphicsFormat.R32_SFloat,
                [RenderTextureFormat.RGFloat] = GraphicsFormat.R32G32_SFloat,
                [RenderTextureFormat.ARGBFloat] = GraphicsFormat.R32G32B32A32_SFloat,
                [RenderTextureFormat.RGB111110Float] = GraphicsFormat.B10G11R11_UFloatPack32,
                [RenderTextureFormat.ARGB2101010] = GraphicsFormat.A2B10G10R10_UNormPack32,
            };

        public static GraphicsFormat GetGraphicsFormat(TextureFormat format, bool isSRGB) =>
            textures.TryGetValue(format, out GraphicsFormat found) ? found : GraphicsFormat.None;
        public static GraphicsFormat GetGraphicsFormat(RenderTextureFormat format, bool isSRGB) =>
            targets.TryGetValue(format, out GraphicsFormat found) ? found : GraphicsFormat.None;
        public static TextureFormat GetTextureFormat(GraphicsFormat format) =>
            textures.FirstOrDefault(pair => PixelFormat.Of(pair.Value) == PixelFormat.Of(format)).Key;
        public static RenderTextureFormat GetRenderTextureFormat(GraphicsFormat format) =>
            targets.FirstOrDefault(pair => PixelFormat.Of(pair.Value) == PixelFormat.Of(format)).Key;
        public static uint GetBlockSize(GraphicsFormat format) => (uint)PixelFormat.Of(format).Size;
    }
}
