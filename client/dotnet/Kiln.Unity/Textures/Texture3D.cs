// Volumes and arrays of layers, with a copy on the CPU.
using System;
using Kiln;
using Kiln.Unity;
using Unity.Collections;
using UnityEngine.Experimental.Rendering;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public sealed class Texture3D : Texture
    {
        Texture3D(
            int width, int height, int depth, GraphicsFormat graphicsFormat, PixelFormat pixelFormat, int mipCount)
            : base(new RenderTextureDescriptor(width, height, graphicsFormat, 0,
                mipCount)
            { dimension = TextureDimension.Tex3D, volumeDepth = depth, useMipMap = true }, pixelFormat)
        {
            format = GraphicsFormatUtility.GetTextureFormat(graphicsFormat);
            Pixels = new PixelStore(this);
        }

        public Texture3D(int width, int height, int depth, TextureFormat textureFormat, int mipCount)
            : this(width, height, depth, GraphicsFormatUtility.GetGraphicsFormat(textureFormat, false),
                PixelFormat.Of(textureFormat), mipCount)
        {
            format = textureFormat;
        }

        public Texture3D(int width, int height, int depth, TextureFormat textureFormat, bool mipChain)
            : this(width, height, depth, textureFormat, mipChain ? -1 : 1)
        {
        }

        public Texture3D(int width, int height, int depth, GraphicsFormat format, TextureCreationFlags flags)
            : this(width, height, depth, format, PixelFormat.Of(format),
                flags.HasFlag(TextureCreationFlags.MipChain) ? -1 : 1)
        {
        }

        public int depth => Layout.volumeDepth;
        public TextureFormat format { get; }

        PixelStore Store => PixelStore.Of(this);

        public void Apply(bool updateMipmaps = true, bool makeNoLongerReadable = false) =>
            Store.Apply(updateMipmaps, makeNoLongerReadable);

        public Color GetPixel(int x, int y, int z, int mipLevel = 0) => Store.GetPixel(mipLevel, x, y, z);
        public void SetPixel(int x, int y, int z, Color color, int mipLevel = 0) =>
            Store.SetPixel(mipLevel, x, y, z, color);
        public Color[] GetPixels(int miplevel = 0) => Store.GetPixels<Color>(miplevel, Whole(miplevel));
        public Color32[] GetPixels32(int miplevel = 0) => Store.GetPixels<Color32>(miplevel, Whole(miplevel));
        public void SetPixels(Color[] colors, int miplevel = 0) => Store.SetPixels(miplevel, Whole(miplevel), colors);
        public void SetPixels32(Color32[] colors, int miplevel = 0) =>
            Store.SetPixels(miplevel, Whole(miplevel), colors);
        public NativeArray<T> GetPixelData<T>(int mipLevel) where T : struct => Store.Raw<T>(mipLevel);
        public void SetPixelData<T>(T[] data, int mipLevel, int sourceDataStartIndex = 0) where T : struct =>
            PixelStore.Load(Store.Raw<byte>(mipLevel), new Span<T>(data).Slice(sourceDataStartIndex));
        public void SetPixelData<T>(NativeArray<T> data, int mipLevel, int sourceDataStartIndex = 0) where T : struct =>
            PixelStore.Load(Store.Raw<byte>(mipLevel), data.AsSpan().Slice(sourceDataStartIndex));
    }

    public sealed class Texture2DArray : Texture
    {
        Texture2DArray(
            int width, int height, int depth, GraphicsFormat graphicsFormat, PixelFormat pixelFormat, bool mipChain)
            : base(new RenderTextureDescriptor(width, height, graphicsFormat,
                0)
            { dimension = TextureDimension.Tex2DArray, volumeDepth = depth, useMipMap = mipChain }, pixelFormat)
        {
            format = GraphicsFormatUtility.GetTextureFormat(graphicsFormat);
            Pixels = new PixelStore(this);
        }

        public Texture2DArray(
            int width, int height, int depth, TextureFormat textureFormat, bool mipChain, bool linear = false)
            : this(width, height, depth, GraphicsFormatUtility.GetGraphicsFormat(textureFormat, false),
                PixelFormat.Of(textureFormat), mipChain)
        {
            format = textureFormat;
        }

        public Texture2DArray(int width, int height, int depth, GraphicsFormat format, TextureCreationFlags flags)
            : this(width, height, depth, format, PixelFormat.Of(format), flags.HasFlag(TextureCreationFlags.MipChain))
        {
        }

        public int depth => Layout.volumeDepth;
        public TextureFormat format { get; }

        PixelStore Store => PixelStore.Of(this);

        Box Layer(int element, int mip) => new Box(0, 0, element, Whole(mip).Width, Whole(mip).Height, 1);

        public void Apply(bool updateMipmaps = true, bool makeNoLongerReadable = false) =>
            Store.Apply(updateMipmaps, makeNoLongerReadable);

        public Color[] GetPixels(int arrayElement, int miplevel = 0) =>
            Store.GetPixels<Color>(miplevel, Layer(arrayElement, miplevel));
        public Color32[] GetPixels32(int arrayElement, int miplevel = 0) =>
            Store.GetPixels<Color32>(miplevel, Layer(arrayElement, miplevel));
        public void SetPixels(Color[] colors, int arrayElement, int miplevel = 0) =>
            Store.SetPixels(miplevel, Layer(arrayElement, miplevel), colors);
        public void SetPixels32(Color32[] colors, int arrayElement, int miplevel = 0) =>
            Store.SetPixels(miplevel, Layer(arrayElement, miplevel), colors);
        public NativeArray<T> GetPixelData<T>(int mipLevel, int element) where T : struct =>
            Store.Raw<T>(mipLevel, element, depth);
        public void SetPixelData<T>(
            T[] data, int mipLevel, int element, int sourceDataStartIndex = 0) where T : struct =>
            PixelStore.Load(GetPixelData<byte>(mipLevel, element), new Span<T>(data).Slice(sourceDataStartIndex));
    }
}
