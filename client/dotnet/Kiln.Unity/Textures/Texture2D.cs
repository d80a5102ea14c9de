// A flat texture with a copy on the CPU.
using System;
using Kiln;
using Kiln.Unity;
using Unity.Collections;
using UnityEngine.Experimental.Rendering;

namespace UnityEngine
{
    public sealed class Texture2D : Texture
    {
        Texture2D(int width, int height, GraphicsFormat graphicsFormat, PixelFormat pixelFormat, int mipCount)
            : base(new RenderTextureDescriptor(width, height, graphicsFormat, 0, mipCount) { useMipMap = true },
                pixelFormat)
        {
            format = GraphicsFormatUtility.GetTextureFormat(graphicsFormat);
            Pixels = new PixelStore(this);
        }

        public Texture2D(int width, int height, TextureFormat textureFormat, int mipCount, bool linear)
            : this(width, height, GraphicsFormatUtility.GetGraphicsFormat(textureFormat, false),
                PixelFormat.Of(textureFormat), mipCount)
        {
            format = textureFormat;
        }

        public Texture2D(int width, int height, TextureFormat textureFormat = TextureFormat.RGBA32,
            bool mipChain = true, bool linear = false)
            : this(width, height, textureFormat, mipChain ? -1 : 1, linear)
        {
        }

        public Texture2D(int width, int height, GraphicsFormat format, TextureCreationFlags flags)
            : this(width, height, format, PixelFormat.Of(format), flags.HasFlag(TextureCreationFlags.MipChain) ? -1 : 1)
        {
        }

        public static Texture2D whiteTexture => Player.Current.PlainTexture(Color.white);
        public static Texture2D blackTexture => Player.Current.PlainTexture(Color.clear);

        public TextureFormat format { get; }

        PixelStore Store => PixelStore.Of(this);

        public void Apply(bool updateMipmaps = true, bool makeNoLongerReadable = false) =>
            Store.Apply(updateMipmaps, makeNoLongerReadable);

        // The contents are lost.
        public bool Reinitialize(int width, int height)
        {
            CheckSides(width, height, 1);
            Free();
            Layout.width = width;
            Layout.height = height;
            Pixels = new PixelStore(this);
            return true;
        }

        public Color GetPixel(int x, int y, int mipLevel = 0) => Store.GetPixel(mipLevel, x, y, 0);
        public void SetPixel(int x, int y, Color color, int mipLevel = 0) => Store.SetPixel(mipLevel, x, y, 0, color);
        public Color[] GetPixels(int miplevel = 0) => Store.GetPixels<Color>(miplevel, Whole(miplevel));
        public Color32[] GetPixels32(int miplevel = 0) => Store.GetPixels<Color32>(miplevel, Whole(miplevel));
        public void SetPixels(Color[] colors, int miplevel = 0) => Store.SetPixels(miplevel, Whole(miplevel), colors);
        public void SetPixels32(Color32[] colors, int miplevel = 0) =>
            Store.SetPixels(miplevel, Whole(miplevel), colors);
        public Color[] GetPixels(int x, int y, int blockWidth, int blockHeight, int miplevel = 0) =>
            Store.GetPixels<Color>(miplevel, new Box(x, y, 0, blockWidth, blockHeight, 1));
        public void SetPixels(int x, int y, int blockWidth, int blockHeight, Color[] colors, int miplevel = 0) =>
            Store.SetPixels(miplevel, new Box(x, y, 0, blockWidth, blockHeight, 1), colors);
        public void SetPixels32(int x, int y, int blockWidth, int blockHeight, Color32[] colors, int miplevel = 0) =>
            Store.SetPixels(miplevel, new Box(x, y, 0, blockWidth, blockHeight, 1), colors);

        // Unlike a sampler, this has pixel n at u = n / width, not half a pixel further.
        public Color GetPixelBilinear(float u, float v, int mipLevel = 0)
        {
            var at = new Vector2(u * Whole(mipLevel).Width, v * Whole(mipLevel).Height);
            int x = Mathf.FloorToInt(at.x), y = Mathf.FloorToInt(at.y);
            Color below = Color.Lerp(GetPixel(x, y, mipLevel), GetPixel(x + 1, y, mipLevel), at.x - x);
            Color above = Color.Lerp(GetPixel(x, y + 1, mipLevel), GetPixel(x + 1, y + 1, mipLevel), at.x - x);
            return Color.Lerp(below, above, at.y - y);
        }

        public byte[] GetRawTextureData() => Store.Raw<byte>().ToArray();
        public NativeArray<T> GetRawTextureData<T>() where T : struct => Store.Raw<T>();
        public NativeArray<T> GetPixelData<T>(int mipLevel) where T : struct => Store.Raw<T>(mipLevel);
        public void LoadRawTextureData(byte[] data) => PixelStore.Load(Store.Raw<byte>(), new Span<byte>(data));
        public void LoadRawTextureData<T>(NativeArray<T> data) where T : struct =>
            PixelStore.Load(Store.Raw<byte>(), data.AsSpan());
        public void SetPixelData<T>(T[] data, int mipLevel, int sourceDataStartIndex = 0) where T : struct =>
            PixelStore.Load(Store.Raw<byte>(mipLevel), new Span<T>(data).Slice(sourceDataStartIndex));
        public void SetPixelData<T>(NativeArray<T> data, int mipLevel, int sourceDataStartIndex = 0) where T : struct =>
            PixelStore.Load(Store.Raw<byte>(mipLevel), data.AsSpan().Slice(sourceDataStartIndex));

        // Waits for the GPU. Apply makes the mip levels.
        public void ReadPixels(Rect source, int destX, int destY, bool recalculateMipMaps = true)
        {
            RenderTexture from = RenderTexture.active;
            if (!from)
            {
                throw new InvalidOperationException(
                    "ReadPixels needs RenderTexture.active: there is no screen to read");
            }
            var target = new Box(destX, destY, 0, (int)source.width, (int)source.height, 1);
            CheckBox(0, target);
            Store.Write(0, target, from.Format.Stored,
                from.Download(0, new Box((int)source.x, (int)source.y, 0, target.Width, target.Height, 1)));
        }
    }
}
