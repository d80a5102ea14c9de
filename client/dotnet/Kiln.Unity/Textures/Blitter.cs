// Graphics.Blit without a material: samples one texture over the whole of another.
using System;
using UnityEngine;
using UnityEngine.Rendering;

namespace Kiln.Unity
{
    sealed class Blitter
    {
        const int GroupSide = 8;

        // It takes the mip level that a fragment shader would: the one whose texels match the target's.
        const string Source = @"#version 450
        layout(local_size_x = 8, local_size_y = 8) in;
        layout(binding = 0) uniform texture2D source;
        layout(binding = 1) uniform sampler filtering;
        layout(binding = 2) uniform writeonly image2D target;
        layout(push_constant) uniform Window { vec2 scale, offset; };

        void main()
        {
            vec2 pixel = scale / imageSize(target);
            vec2 texels = abs(pixel) * textureSize(sampler2D(source, filtering), 0);
            float level = log2(max(max(texels.x, texels.y), 1));
            vec2 uv = offset + (gl_GlobalInvocationID.xy + 0.5) * pixel;
            vec4 color = textureLod(sampler2D(source, filtering), uv, level);
            imageStore(target, ivec2(gl_GlobalInvocationID.xy), color);
        }";

        readonly Device device;
        Kernel kernel;

        public Blitter(Device device)
        {
            this.device = device;
        }

        public void Blit(Texture source, Texture target, Vector2 scale, Vector2 offset)
        {
            if (source.dimension != TextureDimension.Tex2D || target.dimension != TextureDimension.Tex2D)
            {
                throw new NotSupportedException("Blit takes 2D textures: use CopyTexture for others");
            }
            if (source == target)
            {
                throw new ArgumentException(
                    "a Blit from a texture to itself has no defined result: go through a temporary one");
            }
            GpuBuffer from = source.Storage, to = target.Storage.Mip(0);
            bool isWhole = scale.Equals(Vector2.one) && offset.Equals(Vector2.zero);
            if (isWhole && source.Format.Stored == target.Format.Stored && from.Width == to.Width &&
                from.Height == to.Height)
            {
                device.Copy(from.Mip(0), source.Whole(0), to, target.Whole(0));
                return;
            }
            kernel = kernel
                ?? device.Connection.LoadKernel(new KernelSource { Path = "Graphics.Blit.comp", Text = Source });
            Batch batch = device.Record();
            batch.Dispatch(kernel, (to.Width + GroupSide - 1) / GroupSide, (to.Height + GroupSide - 1) / GroupSide, 1);
            batch.Bind("source", from);
            batch.Bind("target", to);
            batch.Text("filtering", source.Sampler);
            batch.Value("scale", scale.x, scale.y);
            batch.Value("offset", offset.x, offset.y);
        }
    }
}
