// What all of Unity's textures have: a size, a format, a sampler, and storage on the GPU.
// Row 0 is the first in memory and lies at v = 0, which Unity shows at the bottom.
using System;
using Kiln;
using Kiln.Unity;
using UnityEngine.Experimental.Rendering;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public enum FilterMode
    {
        Point, Bilinear, Trilinear,
    }

    public enum TextureWrapMode
    {
        Repeat, Clamp, Mirror, MirrorOnce,
    }

    public abstract class Texture : Object
    {
        internal readonly Device Device = Player.Current.Device;
        internal RenderTextureDescriptor Layout;
        GpuBuffer storage;
        PixelFormat pixelFormat;
        bool isSigned;

        FilterMode filter = FilterMode.Bilinear;
        TextureWrapMode wrapU, wrapV, wrapW;
        string sampler;

        internal Texture(RenderTextureDescriptor layout, PixelFormat format = null)
        {
            CheckSides(layout.width, layout.height, layout.volumeDepth);
            Layout = layout;
            pixelFormat = format;
        }

        internal static void CheckSides(int width, int height, int depth)
        {
            if (width <= 0 || height <= 0 || depth <= 0)
            {
                throw new ArgumentException($"a texture's sides must be above zero, not {width} x {height} x {depth}");
            }
        }

        public int width => Layout.width;
        public int height => Layout.height;
        public TextureDimension dimension => Layout.dimension;
        public GraphicsFormat graphicsFormat => Layout.graphicsFormat;
        public Vector2 texelSize => new Vector2(1f / width, 1f / height);
        public bool isReadable => Pixels != null;
        public int anisoLevel { get; set; } = 1;

        public int mipmapCount
        {
            get
            {
                int longest = Mathf.Max(width, height, dimension == TextureDimension.Tex3D ? Layout.volumeDepth : 1),
                    all = 0;
                while (longest >> all > 0)
                {
                    all++;
                }
                return !Layout.useMipMap ? 1 : Layout.mipCount > 0 ? Math.Min(Layout.mipCount, all) : all;
            }
        }

        public FilterMode filterMode { get => filter; set => SetSampler(ref filter, value); }
        public TextureWrapMode wrapModeU { get => wrapU; set => SetSampler(ref wrapU, value); }
        public TextureWrapMode wrapModeV { get => wrapV; set => SetSampler(ref wrapV, value); }
        public TextureWrapMode wrapModeW { get => wrapW; set => SetSampler(ref wrapW, value); }
        public TextureWrapMode wrapMode { get => wrapU; set => wrapModeU = wrapModeV = wrapModeW = value; }

        void SetSampler<T>(ref T setting, T value)
        {
            setting = value;
            sampler = null;
        }

        internal string Sampler =>
            sampler ?? (sampler = $"{filter}_{wrapU}U_{wrapV}V_{wrapW}W".Replace("Bilinear", "Linear"));

        // The copy on the CPU, which a RenderTexture lacks.
        internal PixelStore Pixels { get; set; }

        internal PixelFormat Format => pixelFormat ?? (pixelFormat = PixelFormat.Of(graphicsFormat));
        internal bool HasStorage => storage != null;

        // It is made at its first use.
        internal GpuBuffer Storage
        {
            get
            {
                if (!this)
                {
                    throw new ObjectDisposedException(name, "the texture has been destroyed");
                }
                if (storage == null)
                {
                    storage = Allocate(Format.IsSigned);
                }
                return storage;
            }
        }

        GpuBuffer Allocate(bool signed)
        {
            CheckSides(width, height, Layout.volumeDepth);
            TextureKind kind;
            switch (dimension)
            {
                case TextureDimension.Tex3D:
                    kind = TextureKind.Texture3D;
                    break;
                case TextureDimension.Tex2DArray:
                    kind = TextureKind.Texture2DArray;
                    break;
                case TextureDimension.Cube:
                    kind = TextureKind.Cube;
                    break;
                case TextureDimension.CubeArray:
                    kind = TextureKind.CubeArray;
                    break;
                default:
                    kind = TextureKind.Texture2D;
                    break;
            }
            GpuBuffer made = Device.Allocate()
                .CreateTexture(kind, Format.Stored.KilnName(signed), width, height, Whole(0).Depth, mipmapCount);
            isSigned = signed;
            return made;
        }

        // Scripts bind an RInt texture to RWTexture2D<uint> as well as to <int>. Vulkan allows only a
        // format of the kernel's sign, so the bits move to a texture that has it.
        internal void MatchSign(ScalarType wanted)
        {
            GpuBuffer old = Storage;
            if (Format.IsInteger && wanted == (isSigned ? ScalarType.UInt32 : ScalarType.Int32))
            {
                storage = Allocate(!isSigned);
                for (int mip = 0; mip < mipmapCount; mip++)
                {
                    Device.Copy(old.Mip(mip), Whole(mip), storage.Mip(mip), Whole(mip));
                }
                Device.Release(old);
            }
        }

        internal Box Whole(int mip)
        {
            if (mip < 0 || mip >= mipmapCount)
            {
                throw new ArgumentException($"there is no mip level {mip} in a texture of {mipmapCount}");
            }
            int depth = dimension == TextureDimension.Tex2D
                ? 1
                : dimension == TextureDimension.Cube ? 6
                : Layout.volumeDepth;
            int slices = dimension == TextureDimension.Tex3D ? Math.Max(depth >> mip, 1) : depth;
            return new Box(0, 0, 0, Math.Max(width >> mip, 1), Math.Max(height >> mip, 1), slices);
        }

        internal void CheckBox(int mip, Box box)
        {
            Box whole = Whole(mip);
            if (Mathf.Min(box.X, box.Y, box.Z) < 0 || Mathf.Min(box.Width, box.Height, box.Depth) <= 0 ||
                box.Width > whole.Width - box.X || box.Height > whole.Height - box.Y || box.Depth > whole.Depth - box.Z)
            {
                throw new ArgumentException(
                    $"{box.Width} x {box.Height} x {box.Depth} pixels at ({box.X}, {box.Y}, {box.Z}) leave a " +
                    $"texture of {whole.Width} x {whole.Height} x {whole.Depth}");
            }
        }

        // Reads a box from the GPU in the stored format, and waits for that.
        internal byte[] Download(int mip, Box box)
        {
            CheckBox(mip, box);
            var texels = new byte[checked(box.Count * Format.Stored.Size)];
            Device.Wait(Device.Read(Storage.Mip(mip), box, texels));
            return texels;
        }

        internal void MakeMips()
        {
            GpuBuffer texture = Storage;
            if (mipmapCount > 1)
            {
                Batch batch = Device.Record();
                batch.Builtin("mips");
                batch.Bind("texture", texture);
            }
        }

        // Frees the GPU's storage, after which the layout may change.
        internal override void Free()
        {
            Device.Release(storage);
            storage = null;
        }

        internal void ForgetFormat() => pixelFormat = null;
    }
}

namespace UnityEngine.Rendering
{
    public enum TextureDimension
    {
        Unknown = -1, None, Any, Tex2D, Tex3D, Cube, Tex2DArray, CubeArray,
    }
}
