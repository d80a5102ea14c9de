// The arithmetic that scripts lean on. The expected values follow from Unity's documentation.
using System.Linq;
using UnityEngine;
using static Check;

static class MathTests
{
    public static void FloatsRoundAndWrap()
    {
        Same(new[] { Mathf.RoundToInt(2.5f), Mathf.CeilToInt(-1.5f), Mathf.NextPowerOfTwo(129),
            Mathf.ClosestPowerOfTwo(19) }, 2, -1, 256, 16);
        Same(new[] { Mathf.Repeat(-1, 4), Mathf.PingPong(5, 4), Mathf.DeltaAngle(1080, 90), Mathf.Sign(0) }, 3, 3, 90,
            1);
        Same(Enumerable.Range(1, 24).Select(power => (int)Mathf.Log(1 << power, 2)), Enumerable.Range(1, 24).ToArray());
    }

    public static void EveryHalfSurvives()
    {
        foreach (ushort half in Enumerable.Range(0, 1 << 16).Where(bits => (bits & 0x7fff) <= 0x7c00)
            .Select(bits => (ushort)bits))
        {
            That(Mathf.FloatToHalf(Mathf.HalfToFloat(half)) == half);
        }
        Same(new[] { 1f, -2f, 65519f, 65520f, 1 + 1f / 2048, 6e-8f }.Select(Mathf.FloatToHalf),
            new ushort[] { 0x3c00, 0xc000, 0x7bff, 0x7c00, 0x3c00, 1 });
    }

    public static void RotationsAreLeftHandedAndTurnAboutZThenXThenY()
    {
        Near(Vector3.right, Quaternion.Euler(0, 90, 0) * Vector3.forward);
        Near(Vector3.down, Quaternion.Euler(90, 0, 0) * Vector3.forward);
        Near(Vector3.right, Quaternion.Euler(90, 90, 90) * Vector3.right);
        Near(new Vector3(330, 200, 10), Quaternion.Euler(-30, 200, 10).eulerAngles);
        Near(new Vector3(90, 30, 0), Quaternion.Euler(90, 40, 10).eulerAngles);
        Near(new Vector3(0, 355, 0),
            Quaternion.Slerp(Quaternion.Euler(0, 10, 0), Quaternion.Euler(0, 310, 0), 0.25f).eulerAngles);
        Near(Vector3.up, Quaternion.LookRotation(Vector3.back) * Vector3.up);
        Near(Vector3.left, Quaternion.FromToRotation(Vector3.right, Vector3.left) * Vector3.right);
    }

    public static void MatricesInvertAndComeApart()
    {
        for (int i = 0; i < 50; i++)
        {
            Quaternion turn = Random.rotation;
            Vector3 scale = Random.insideUnitSphere + Vector3.one * 2, point = Random.onUnitSphere;
            var matrix = Matrix4x4.TRS(Random.insideUnitSphere, turn, scale);
            Near(point, matrix.inverse.MultiplyPoint(matrix.MultiplyPoint3x4(point)));
            Near(scale, matrix.lossyScale);
            Near(turn * point, matrix.rotation * point);
            Near(scale.x * scale.y * scale.z, matrix.determinant);
        }
        var lens = Matrix4x4.Perspective(90, 2, 1, 3);
        Near(new Vector3(1, 1, 1), lens.MultiplyPoint(new Vector3(6, 3, -3)));
        Near(new Vector3(6, 3, -3), lens.inverse.MultiplyPoint(Vector3.one));
        Near(new Vector3(1, -1, -1), Matrix4x4.Ortho(0, 4, 1, 2, 1, 3).MultiplyPoint(new Vector3(4, 1, -1)));
        Equal(Matrix4x4.zero, Matrix4x4.Scale(Vector3.up).inverse);
    }

    public static void ColoursConvert()
    {
        Near(new Color(0.4f, 0.8f, 0.6f), Color.HSVToRGB(5f / 12, 0.5f, 0.8f));
        Color.RGBToHSV(new Color(0.8f, 0.4f, 0.6f), out float hue, out float saturation, out float value);
        Near(new Vector3(11f / 12, 0.5f, 0.8f), new Vector3(hue, saturation, value));
        Equal("RGBA(128, 0, 255, 255)", ((Color32)new Color(0.5f, -1, 2)).ToString());
        Near(0.21404f, Color.gray.linear.r);
        var gradient = new Gradient
        {
            colorKeys = new[] { new GradientColorKey(Color.red, 0.5f),
            new GradientColorKey(Color.blue, 1) }
        };
        Same(new[] { 0, 0.75f }.Select(gradient.Evaluate), Color.red, new Color(0.5f, 0, 0.5f));
        Near(3, AnimationCurve.Linear(1, 2, 5, 6).Evaluate(2));
    }

    public static void RandomNumbersRepeatAndKeepToTheirRanges()
    {
        Random.InitState(5);
        float first = Random.value;
        Same(Enumerable.Range(0, 200).Select(i => Random.Range(-1, 2)).Distinct().OrderBy(each => each), -1, 0, 1);
        That(Mathf.Abs(Enumerable.Range(0, 10000).Average(i => Random.Range(2f, 4f)) - 3) < 0.03f);
        Random.InitState(5);
        Equal(first, Random.value);
        float[] noise = Enumerable.Range(0, 1000).Select(i => Mathf.PerlinNoise(i * 0.13f, i * -0.07f)).ToArray();
        That(noise.Min() >= 0 && noise.Min() < 0.3f && noise.Max() > 0.7f && noise.Max() <= 1);
    }
}
