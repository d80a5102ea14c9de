// Copies and clears on the GPU, and the running of command buffers.
using System;
using Kiln;
using Kiln.Unity;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public static partial class Graphics
    {
        public static void ExecuteCommandBuffer(CommandBuffer buffer) => buffer.Execute();
        public static void CopyBuffer(GraphicsBuffer source, GraphicsBuffer dest) =>
            source.Storage.CopyTo(dest.Storage);
        public static void SetRenderTarget(RenderTexture rt) => RenderTexture.active = rt;
        public static void Blit(Texture source, RenderTexture dest) => Blit(source, dest, Vector2.one, Vector2.zero);

        // As in Unity, `dest` becomes the active texture, and null means the screen.
        public static void Blit(Texture source, RenderTexture dest, Vector2 scale, Vector2 offset)
        {
            RenderTexture.active = dest;
            if (!dest)
            {
                Player.Current.Draw("Blit to the screen");
                return;
            }
            Player.Current.Blitter.Blit(source, dest, scale, offset);
            dest.FinishDrawing();
        }

        public static void CopyTexture(Texture src, Texture dst)
        {
            if (src.mipmapCount != dst.mipmapCount)
            {
                throw new ArgumentException(
                    $"a texture of {src.mipmapCount} mip levels cannot be copied whole to one of {dst.mipmapCount}");
            }
            for (int mip = 0; mip < src.mipmapCount; mip++)
            {
                Copy(src, mip, src.Whole(mip), dst, mip, dst.Whole(mip));
            }
        }

        public static void CopyTexture(Texture src, int srcElement, Texture dst, int dstElement)
        {
            for (int mip = 0; mip < Math.Min(src.mipmapCount, dst.mipmapCount); mip++)
            {
                CopyTexture(src, srcElement, mip, dst, dstElement, mip);
            }
        }

        public static void CopyTexture(Texture src, int srcElement, int srcMip, Texture dst, int dstElement, int dstMip)
        {
            Box from = src.Whole(srcMip), to = dst.Whole(dstMip);
            Copy(src, srcMip, new Box(0, 0, srcElement, from.Width, from.Height, 1), dst, dstMip,
                new Box(0, 0, dstElement, to.Width, to.Height, 1));
        }

        public static void CopyTexture(Texture src, int srcElement, int srcMip, int srcX, int srcY, int srcWidth,
            int srcHeight, Texture dst, int dstElement, int dstMip, int dstX, int dstY)
        {
            Copy(src, srcMip, new Box(srcX, srcY, srcElement, srcWidth, srcHeight, 1), dst, dstMip,
                new Box(dstX, dstY, dstElement, srcWidth, srcHeight, 1));
        }

        // Moves bits, with no conversion. If both textures are readable, their copies on the CPU follow.
        static void Copy(Texture source, int sourceMip, Box from, Texture target, int targetMip, Box to)
        {
            source.CheckBox(sourceMip, from);
            target.CheckBox(targetMip, to);
            int size = source.Format.Stored.Size;
            if (from.Width != to.Width || from.Height != to.Height || from.Depth != to.Depth ||
                size != target.Format.Stored.Size)
            {
                throw new ArgumentException(
                    $"{from.Width} x {from.Height} x {from.Depth} pixels of {source.graphicsFormat} cannot be " +
                    $"copied to {to.Width} x {to.Height} x {to.Depth} of {target.graphicsFormat}: use Blit");
            }
            if (source.isReadable && target.isReadable)
            {
                var texels = new byte[from.Count * size];
                source.Pixels.Read(sourceMip, from, source.Format.Stored, texels);
                target.Pixels.Write(targetMip, to, target.Format.Stored, texels);
            }
            source.Device.Copy(source.Storage.Mip(sourceMip), from, target.Storage.Mip(targetMip), to);
        }
    }

    public static class GL
    {
        public static void Flush() => Player.Current.Device.Flush();

        public static void Clear(bool clearDepth, bool clearColor, Color backgroundColor, float depth = 1)
        {
            RenderTexture target = RenderTexture.active;
            if (!target)
            {
                Player.Current.Draw("Clearing the screen");
            }
            else if (clearColor)
            {
                GpuBuffer level = target.Storage.Mip(0);
                Batch batch = target.Device.Record();
                batch.Builtin("clear");
                batch.Bind("to", level);
                batch.Value("r", backgroundColor.r);
                batch.Value("g", backgroundColor.g);
                batch.Value("b", backgroundColor.b);
                batch.Value("a", backgroundColor.a);
                target.FinishDrawing();
            }
        }
    }
}
