// A texture's copy on the CPU, in the format that the script chose. The GPU sees it only after Apply.
using System;
using System.Linq;
using System.Runtime.InteropServices;
using Unity.Collections;
using UnityEngine;

namespace Kiln.Unity
{
    sealed unsafe class PixelStore
    {
        readonly Texture texture;
        readonly PixelFormat format;
        readonly Box[] levels;
        readonly int[] starts; // of each level in `bytes`, and then their end
        readonly byte[] bytes;
        bool mipsAreOnGpu; // generated there, and not yet read back

        public PixelStore(Texture texture)
        {
            this.texture = texture;
            format = texture.Format;
            levels = Enumerable.Range(0, texture.mipmapCount).Select(texture.Whole).ToArray();
            starts = new int[levels.Length + 1];
            for (int mip = 0; mip < levels.Length; mip++)
            {
                starts[mip + 1] = checked(starts[mip] + levels[mip].Count * format.Size);
            }
            bytes = new byte[starts[levels.Length]];
        }

        public static PixelStore Of(Texture texture) =>
            texture.Pixels ?? throw new InvalidOperationException($"the texture '{texture.name}' is not readable");

        Span<byte> Level(int mip)
        {
            if (mip != 0)
            {
                texture.Whole(mip); // throws if there is no such level
                FetchMips();
            }
            return new Span<byte>(bytes, starts[mip], starts[mip + 1] - starts[mip]);
        }

        void FetchMips()
        {
            if (mipsAreOnGpu)
            {
                mipsAreOnGpu = false;
                for (int mip = 1; mip < levels.Length; mip++)
                {
                    Write(mip, levels[mip], format.Stored, texture.Download(mip, levels[mip]));
                }
            }
        }

        Span<byte> Row(int mip, int x, int y, int z, int width) => Level(mip)
            .Slice(((z * levels[mip].Height + y) * levels[mip].Width + x) * format.Size, width * format.Size);

        static int Wrap(int index, int size, TextureWrapMode mode)
        {
            int mirrored = index < 0 ? ~index : index;
            switch (mode)
            {
                case TextureWrapMode.Repeat:
                    return (index % size + size) % size;
                case TextureWrapMode.Mirror:
                    return Math.Min(mirrored % (2 * size), 2 * size - 1 - mirrored % (2 * size));
                default:
                    return Mathf.Clamp(mode == TextureWrapMode.MirrorOnce ? mirrored : index, 0, size - 1);
            }
        }

        Span<byte> Pixel(int mip, int x, int y, int z)
        {
            Box level = mip == 0 ? levels[0] : texture.Whole(mip);
            return Row(mip, Wrap(x, level.Width, texture.wrapModeU), Wrap(y, level.Height, texture.wrapModeV),
                Wrap(z, level.Depth, texture.wrapModeW), 1);
        }

        public Color GetPixel(int mip, int x, int y, int z) => format.Read(Pixel(mip, x, y, z));

        public void SetPixel(int mip, int x, int y, int z, Color color) => format.Write(Pixel(mip, x, y, z), color);

        // T is Color or Color32.
        static PixelFormat FormatOf<T>() =>
            PixelFormat.Of(typeof(T) == typeof(Color) ? TextureFormat.RGBAFloat : TextureFormat.RGBA32);

        public T[] GetPixels<T>(int mip, Box box) where T : struct
        {
            texture.CheckBox(mip, box);
            var colors = new T[box.Count];
            Read(mip, box, FormatOf<T>(), MemoryMarshal.AsBytes(new Span<T>(colors)));
            return colors;
        }

        public void SetPixels<T>(int mip, Box box, T[] colors) where T : struct
        {
            texture.CheckBox(mip, box);
            if (colors.Length < box.Count)
            {
                throw new ArgumentException(
                    $"{colors.Length} colours do not fill {box.Width} x {box.Height} x {box.Depth} pixels");
            }
            Write(mip, box, FormatOf<T>(), MemoryMarshal.AsBytes(new Span<T>(colors)));
        }

        public void Read(int mip, Box box, PixelFormat to, Span<byte> target)
        {
            for (int row = 0, size = box.Width * to.Size; row < box.Height * box.Depth; row++)
            {
                PixelFormat.Convert(format,
                    Row(mip, box.X, box.Y + row % box.Height, box.Z + row / box.Height, box.Width), to,
                    target.Slice(row * size, size));
            }
        }

        public void Write(int mip, Box box, PixelFormat from, Span<byte> source)
        {
            for (int row = 0, size = box.Width * from.Size; row < box.Height * box.Depth; row++)
            {
                PixelFormat.Convert(from, source.Slice(row * size, size), format,
                    Row(mip, box.X, box.Y + row % box.Height, box.Z + row / box.Height, box.Width));
            }
        }

        // The bytes of all levels, in place.
        public NativeArray<T> Raw<T>() where T : struct
        {
            FetchMips();
            return new NativeArray<T>(bytes, 0, bytes.Length);
        }

        // The bytes of one level, or of one of its equal parts, in place.
        public NativeArray<T> Raw<T>(int mip, int part = 0, int parts = 1) where T : struct
        {
            int size = Level(mip).Length / parts;
            texture.CheckBox(mip, new Box(0, 0, part, 1, 1, 1));
            return new NativeArray<T>(bytes, starts[mip] + part * size, size);
        }

        public static void Load<T>(NativeArray<byte> target, Span<T> data) where T : struct
        {
            Span<byte> source = MemoryMarshal.AsBytes(data);
            if (source.Length < target.Length)
            {
                throw new ArgumentException($"{source.Length} bytes do not fill pixels of {target.Length} bytes");
            }
            source.Slice(0, target.Length).CopyTo(target.AsSpan());
        }

        public void Apply(bool updateMipmaps, bool makeNoLongerReadable)
        {
            for (int mip = 0; mip < (updateMipmaps ? 1 : levels.Length); mip++)
            {
                Span<byte> texels = Level(mip);
                if (format.Stored != format)
                {
                    texels = new byte[checked(levels[mip].Count * format.Stored.Size)];
                    PixelFormat.Convert(format, Level(mip), format.Stored, texels);
                }
                fixed (byte* start = &MemoryMarshal.GetReference(texels))
                {
                    texture.Device.Write(texture.Storage.Mip(mip), 0, (IntPtr)start, texels.Length);
                }
            }
            if (updateMipmaps)
            {
                texture.MakeMips();
                mipsAreOnGpu = true;
            }
            texture.Pixels = makeNoLongerReadable ? null : this;
        }
    }
}
