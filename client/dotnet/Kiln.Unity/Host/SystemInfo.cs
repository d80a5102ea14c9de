// What scripts may ask about the machine and the application.
using System;
using System.IO;
using Kiln.Unity;
using UnityEngine.Experimental.Rendering;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public static class SystemInfo
    {
        public static GraphicsDeviceType graphicsDeviceType => GraphicsDeviceType.Vulkan;
        public static string graphicsDeviceName => Player.Current.Info.DeviceName;
        public static string graphicsDeviceVersion => Player.Current.Info.Driver;
        public static int graphicsMemorySize => (int)(Player.Current.Info.DeviceMemory >> 20);
        public static long maxGraphicsBufferSize => Player.Current.Info.LargestBinding;
        public static int constantBufferOffsetAlignment => Player.Current.Info.BindingAlignment;
        public static int computeSubGroupSize => Player.Current.Info.SubgroupSize;
        public static int processorCount => Environment.ProcessorCount;
        public static int graphicsShaderLevel => 50;
        public static bool supportsComputeShaders => true;
        public static bool supportsAsyncGPUReadback => true;
        public static bool supportsAsyncCompute => false;
        public static bool supportsSetConstantBuffer => true;
        public static bool supports3DTextures => true;
        public static bool supports3DRenderTextures => true;
        public static bool supports2DArrayTextures => true;

        // Direct3D 11's limits, which Unity's shaders are written to.
        public static int maxComputeWorkGroupSize => 1024;
        public static int maxComputeWorkGroupSizeX => 1024;
        public static int maxComputeWorkGroupSizeY => 1024;
        public static int maxComputeWorkGroupSizeZ => 64;
        public static int maxTextureSize => 16384;

        public static bool SupportsTextureFormat(TextureFormat format) => Enum.IsDefined(typeof(TextureFormat), format);
        public static bool SupportsRenderTextureFormat(RenderTextureFormat format) =>
            GraphicsFormatUtility.GetGraphicsFormat(format, false) != GraphicsFormat.None;
        public static bool SupportsRandomWriteOnRenderTextureFormat(RenderTextureFormat format) =>
            SupportsRenderTextureFormat(format);

        public static GraphicsFormat GetGraphicsFormat(DefaultFormat format)
        {
            return format == DefaultFormat.HDR ? GraphicsFormat.R16G16B16A16_SFloat : GraphicsFormat.R8G8B8A8_UNorm;
        }
    }

    public static class Application
    {
        public static bool isPlaying => true;
        public static bool isFocused => true;
        public static bool isEditor => false;
        public static bool isBatchMode => true;
        public static string dataPath => Path.GetFullPath(Player.Current.AssetsFolder);
        public static string streamingAssetsPath => Path.Combine(dataPath, "StreamingAssets");

        // Frames run flat out, whatever this says.
        public static int targetFrameRate { get; set; } = -1;

        public static void Quit() => Player.Current.HasQuit = true;
    }

    // There is no screen, but scripts size their textures by it.
    public static class Screen
    {
        public static int width => Player.Current.ScreenSize.x;
        public static int height => Player.Current.ScreenSize.y;
    }

    public enum ColorSpace
    {
        Gamma, Linear,
    }

    public static class QualitySettings
    {
        public static ColorSpace activeColorSpace => ColorSpace.Gamma;
        public static int vSyncCount { get; set; }
    }
}

namespace UnityEngine.Rendering
{
    public enum GraphicsDeviceType
    {
        Direct3D11 = 2, Null = 4, OpenGLES2 = 8, OpenGLES3 = 11, Metal = 16, OpenGLCore = 17, Direct3D12 = 18,
        Vulkan = 21, WebGPU = 28,
    }
}
