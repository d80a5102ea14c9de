// A texture that lives on the GPU alone. Its layout may change until it is created.
using System;
using Kiln.Unity;
using UnityEngine.Experimental.Rendering;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public enum RenderTextureReadWrite
    {
        Default, Linear, sRGB,
    }

    // The depth buffer, the samples and sRGB are kept, and have no effect: only drawing would use them.
    public struct RenderTextureDescriptor
    {
        public int width, height, volumeDepth, depthBufferBits, msaaSamples, mipCount;
        public GraphicsFormat graphicsFormat;
        public TextureDimension dimension;
        public bool enableRandomWrite, useMipMap, autoGenerateMips, sRGB;

        public RenderTextureDescriptor(
            int width, int height, GraphicsFormat colorFormat, int depthBufferBits, int mipCount = -1)
            : this()
        {
            this.width = width;
            this.height = height;
            this.depthBufferBits = depthBufferBits;
            this.mipCount = mipCount;
            graphicsFormat = colorFormat;
            dimension = TextureDimension.Tex2D;
            volumeDepth = msaaSamples = 1;
            autoGenerateMips = true;
        }

        public RenderTextureDescriptor(int width, int height,
            RenderTextureFormat colorFormat = RenderTextureFormat.Default, int depthBufferBits = 0, int mipCount = -1)
            : this(
                width, height, GraphicsFormatUtility.GetGraphicsFormat(colorFormat, false), depthBufferBits, mipCount)
        {
        }

        public RenderTextureFormat colorFormat
        {
            get { return GraphicsFormatUtility.GetRenderTextureFormat(graphicsFormat); }
            set { graphicsFormat = GraphicsFormatUtility.GetGraphicsFormat(value, false); }
        }
    }

    public class RenderTexture : Texture
    {
        public RenderTexture(RenderTextureDescriptor desc) : base(desc)
        {
            wrapMode = TextureWrapMode.Clamp;
        }

        public RenderTexture(RenderTexture textureToCopy) : this(textureToCopy.descriptor)
        {
        }

        public RenderTexture(int width, int height, int depth, RenderTextureFormat format = RenderTextureFormat.Default,
            RenderTextureReadWrite readWrite = RenderTextureReadWrite.Default)
            : this(new RenderTextureDescriptor(width, height, format, depth))
        {
        }

        public RenderTexture(int width, int height, int depth, RenderTextureFormat format, int mipCount)
            : this(new RenderTextureDescriptor(width, height, format, depth, mipCount))
        {
        }

        public RenderTexture(int width, int height, int depth, GraphicsFormat format, int mipCount = -1)
            : this(new RenderTextureDescriptor(width, height, format, depth, mipCount))
        {
        }

        public RenderTexture(int width, int height, GraphicsFormat colorFormat, GraphicsFormat depthStencilFormat)
            : this(width, height, 0, colorFormat)
        {
        }

        public RenderTexture(int width, int height, int depth, DefaultFormat format)
            : this(width, height, depth, SystemInfo.GetGraphicsFormat(format))
        {
        }

        public static RenderTexture active
        {
            get => Player.Current.ActiveTexture;
            set => Player.Current.ActiveTexture = value;
        }

        public RenderTextureDescriptor descriptor { get => Layout; set => Change(ref Layout, value); }
        public new int width { get => Layout.width; set => Change(ref Layout.width, value); }
        public new int height { get => Layout.height; set => Change(ref Layout.height, value); }
        public new TextureDimension dimension { get => Layout.dimension; set => Change(ref Layout.dimension, value); }
        public new GraphicsFormat graphicsFormat
        {
            get => Layout.graphicsFormat;
            set => Change(ref Layout.graphicsFormat, value);
        }
        public RenderTextureFormat format
        {
            get => Layout.colorFormat;
            set => graphicsFormat = GraphicsFormatUtility.GetGraphicsFormat(value, false);
        }
        public int volumeDepth { get => Layout.volumeDepth; set => Change(ref Layout.volumeDepth, value); }
        public bool enableRandomWrite
        {
            get => Layout.enableRandomWrite;
            set => Change(ref Layout.enableRandomWrite, value);
        }
        public bool useMipMap { get => Layout.useMipMap; set => Change(ref Layout.useMipMap, value); }
        public bool autoGenerateMips { get => Layout.autoGenerateMips; set => Layout.autoGenerateMips = value; }
        public int depth { get => Layout.depthBufferBits; set => Layout.depthBufferBits = value; }
        public int antiAliasing { get => Layout.msaaSamples; set => Layout.msaaSamples = value; }
        public bool sRGB => false;

        void Change<T>(ref T setting, T value)
        {
            if (HasStorage && !Equals(setting, value))
            {
                throw new InvalidOperationException(
                    "a RenderTexture's size, format and flags cannot change once it is created: call Release first");
            }
            setting = value;
            ForgetFormat();
        }

        public bool Create() => Storage != null;
        public bool IsCreated() => HasStorage;
        public void Release() => Free();
        public void GenerateMips() => MakeMips();

        // Unity generates levels after drawing into a texture, and not after a kernel has written it.
        internal void FinishDrawing()
        {
            if (autoGenerateMips)
            {
                MakeMips();
            }
        }

        public static RenderTexture GetTemporary(RenderTextureDescriptor desc) => Player.Current.Temporaries.Take(desc);

        public static RenderTexture GetTemporary(int width, int height, int depthBuffer = 0,
            RenderTextureFormat format = RenderTextureFormat.Default,
            RenderTextureReadWrite readWrite = RenderTextureReadWrite.Default, int antiAliasing = 1)
        {
            return GetTemporary(new RenderTextureDescriptor(width, height, format,
                depthBuffer)
            { msaaSamples = antiAliasing });
        }

        public static RenderTexture GetTemporary(int width, int height, int depthBuffer, GraphicsFormat format) =>
            GetTemporary(new RenderTextureDescriptor(width, height, format, depthBuffer));

        public static void ReleaseTemporary(RenderTexture temp) => Player.Current.Temporaries.Give(temp);
    }
}
