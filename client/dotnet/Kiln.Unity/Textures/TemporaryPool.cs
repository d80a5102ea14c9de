// Keeps released temporary textures, so that a frame which takes them again allocates nothing and
// repeats the previous frame's job. As in Unity, one that is taken again has its old contents.
using System.Collections.Generic;
using UnityEngine;

namespace Kiln.Unity
{
    sealed class TemporaryPool
    {
        // More saves allocations in frames with many temporaries, and holds more memory.
        const int MostKept = 16;

        readonly List<RenderTexture> kept = new List<RenderTexture>(); // the oldest is first

        public RenderTexture Take(RenderTextureDescriptor layout)
        {
            RenderTexture texture = kept.FindLast(each => each && each.descriptor.Equals(layout))
                ?? new RenderTexture(layout);
            kept.Remove(texture);
            texture.filterMode = FilterMode.Bilinear;
            texture.wrapMode = TextureWrapMode.Clamp;
            return texture;
        }

        public void Give(RenderTexture texture)
        {
            if (texture && !kept.Contains(texture))
            {
                kept.Add(texture);
            }
            if (kept.Count > MostKept)
            {
                kept[0].Release();
                kept.RemoveAt(0);
            }
        }
    }
}
