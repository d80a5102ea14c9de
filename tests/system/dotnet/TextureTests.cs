// Textures: their formats, levels and samplers, and the copies between them.
using System;
using System.Linq;
using UnityEngine;
using UnityEngine.Experimental.Rendering;
using UnityEngine.Rendering;
using static Check;

static class TextureTests
{
    // Pixel (x, y) is (x / 4, y / 4, 0, 1).
    static RenderTexture Painted(RenderTextureFormat format = RenderTextureFormat.ARGBFloat, int mip = 0)
    {
        var target = new RenderTexture(4 << mip, 4 << mip, 0, format) { enableRandomWrite = true, useMipMap = true };
        ComputeShader shader = Load("Textures");
        shader.SetTexture(0, "Target", target, mip);
        shader.Dispatch(0, 4, 4, 1);
        return target;
    }

    static Color[] Pixels(Texture texture, int mip = 0)
    {
        AsyncGPUReadbackRequest request = AsyncGPUReadback.Request(texture, mip, TextureFormat.RGBAFloat);
        request.WaitForCompletion();
        return request.GetData<Color>().ToArray();
    }

    static Vector4[] Look(Texture source, Vector3 where)
    {
        var volume = new Texture3D(2, 1, 2, TextureFormat.RHalf, true);
        volume.SetPixel(1, 0, 1, Color.gray);
        volume.Apply();
        var layers = new Texture2DArray(1, 1, 2, TextureFormat.RGB24, false);
        layers.SetPixels(new[] { Color.cyan }, 1);
        layers.Apply();
        var seen = new ComputeBuffer(3, 16);
        ComputeShader shader = Load("Textures");
        shader.SetTexture(1, "Source", source);
        shader.SetTexture(1, "Volume", volume);
        Shader.SetGlobalTexture("Layers", layers);
        shader.SetBuffer(1, "Seen", seen);
        shader.SetVector("Where", where);
        shader.Dispatch(1, 1, 1, 1);
        return Contents<Vector4>(seen);
    }

    public static void RowZeroIsAtTheBottom()
    {
        RenderTexture.active = Painted();
        var copy = new Texture2D(3, 2, TextureFormat.RGBAHalf, false);
        copy.ReadPixels(new Rect(1, 2, 2, 2), 1, 0);
        Same(copy.GetPixels(), Color.clear, new Color(0.25f, 0.5f, 0), new Color(0.5f, 0.5f, 0), Color.clear,
            new Color(0.25f, 0.75f, 0), new Color(0.5f, 0.75f, 0));
    }

    public static void EachFormatAgreesWithTheGpu()
    {
        var color = new Color(0.2f, 0.4f, 0.6f, 0.8f);
        var target = new RenderTexture(1, 1, 0, RenderTextureFormat.ARGBFloat);
        foreach (GraphicsFormat format in Enum.GetValues(typeof(GraphicsFormat)).Cast<GraphicsFormat>().Skip(1)
            .Where(each => !each.ToString().EndsWith("Int")))
        {
            var texture = new Texture2D(1, 1, format, TextureCreationFlags.None);
            texture.SetPixel(0, 0, format.ToString().EndsWith("SNorm") ? color * -1 : color);
            texture.Apply();
            Graphics.Blit(texture, target);
            Near(texture.GetPixel(0, 0), Pixels(target)[0]);
            That(Mathf.Abs(Mathf.Abs(texture.GetPixel(0, 0).r) - color.r) < 0.005f);
        }
    }

    public static void RawDataKeepsItsOrderOfChannels()
    {
        var texture = new Texture2D(1, 1, TextureFormat.ARGB32, false);
        texture.LoadRawTextureData(new byte[] { 255, 0, 51, 102 });
        texture.Apply(false, true);
        Near(new Color(0, 0.2f, 0.4f), Pixels(texture)[0]);
        Throws<InvalidOperationException>("not readable", () => texture.GetPixel(0, 0));
    }

    public static void ATextureTakesANewSize()
    {
        var texture = new Texture2D(1, 1);
        texture.Apply();
        Player.ScreenSize = new Vector2Int(3, 2);
        texture.Reinitialize(Screen.width, Screen.height);
        texture.SetPixel(2, 1, Color.red);
        texture.Apply();
        Equal(5, Array.IndexOf(Pixels(texture), Color.red));
    }

    public static void SamplersFollowTheTexture()
    {
        var ramp = new Texture2D(2, 1, TextureFormat.RFloat, true);
        ramp.SetPixelData(new[] { 2f, 4f }, 0);
        Equal(0f, Look(ramp, Vector3.zero)[0].x);
        ramp.Apply();
        Same(Look(ramp, Vector3.zero), new Vector4(3, 0, 0, 1), new Vector4(0.5f, 0, 0, 1), Color.cyan);
        ramp.wrapMode = TextureWrapMode.Clamp;
        Equal(2f, Look(ramp, Vector3.zero)[0].x);
        ramp.filterMode = FilterMode.Point;
        Equal(4f, Look(ramp, new Vector3(0.6f, 0, 0))[0].x);
        Equal(3f, Look(ramp, new Vector3(0.6f, 0, 1))[0].x);
        Equal((3f, 4f, 3f), (ramp.GetPixel(0, 0, 1).r, ramp.GetPixel(9, 0).r, ramp.GetPixelBilinear(0.25f, 0).r));
    }

    public static void LevelsAreWrittenAndGenerated()
    {
        Equal(new Color(0.75f, 0, 0), Pixels(Painted(mip: 1), 1)[3]);
        RenderTexture target = Painted();
        Equal(Color.clear, Pixels(target, 2)[0]);
        target.GenerateMips();
        Equal(new Color(0.375f, 0.375f, 0), Pixels(target, 2)[0]);
    }

    public static void BlitScalesAndFlips()
    {
        RenderTexture source = Painted(), small = RenderTexture.GetTemporary(2, 2, 0, RenderTextureFormat.RGHalf);
        source.GenerateMips();
        Graphics.Blit(source, small, new Vector2(1, -1), new Vector2(0, 1));
        Equal(new Color(0.625f, 0.625f, 0), Pixels(small)[1]);
        That(RenderTexture.active == small);
        GL.Clear(false, true, Color.red);
        Equal(Color.red, Pixels(small)[3]);
        RenderTexture.ReleaseTemporary(small);
        That(RenderTexture.GetTemporary(2, 2, 0, RenderTextureFormat.RGHalf) == small);
    }

    public static void CopyTextureMovesBits()
    {
        RenderTexture source = Painted(RenderTextureFormat.RFloat);
        var bytes = new Texture2DArray(2, 1, 3, TextureFormat.RGBA32, false);
        Graphics.CopyTexture(source, 0, 0, 2, 1, 1, 1, bytes, 2, 0, 1, 0);
        AsyncGPUReadbackRequest request = AsyncGPUReadback.Request(bytes);
        request.WaitForCompletion();
        Same(request.GetData<float>(2), 0, 0.5f);
        var twin = new RenderTexture(source);
        Graphics.CopyTexture(source, twin);
        Same(Pixels(twin), Pixels(source));
        Throws<ArgumentException>("use Blit", () => Graphics.CopyTexture(source, Painted()));
    }

    public static void AnIntTextureServesAKernelOfUints()
    {
        var counts = new RenderTexture(1, 1, 0, RenderTextureFormat.RInt)
        {
            dimension = TextureDimension.Tex3D,
            volumeDepth = 2,
            enableRandomWrite = true
        };
        var start = new Texture3D(1, 1, 2, GraphicsFormat.R32_SInt, TextureCreationFlags.None);
        start.SetPixelData(new[] { -1, 1 }, 0);
        start.Apply();
        Graphics.CopyTexture(start, counts);
        ComputeShader shader = Load("Textures");
        shader.SetTexture(2, "Counts", counts);
        shader.Dispatch(2, 1, 1, 2);
        AsyncGPUReadbackRequest request = AsyncGPUReadback.Request(counts);
        request.WaitForCompletion();
        Equal((0x7000000, 0x7000003), (request.GetData<int>(0)[0], request.GetData<int>(1)[0]));
    }

    public static void MistakesAreNamed()
    {
        var plain = new RenderTexture(4, 4, 0);
        plain.Create();
        Throws<InvalidOperationException>("Release", () => plain.enableRandomWrite = true);
        Load("Textures").SetTexture(0, "Target", plain);
        Throws<InvalidOperationException>("enableRandomWrite", () => Load("Textures").Dispatch(0, 1, 1, 1));
        Throws<NotSupportedException>("depth", () => new RenderTexture(4, 4, 24, RenderTextureFormat.Depth).Create());
        Throws<NotSupportedException>("SkipDrawing", () => Graphics.Blit(plain, null));
        Player.SkipDrawing = true;
        Graphics.Blit(plain, null);
    }
}
