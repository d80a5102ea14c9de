// Gradients and curves, which scripts bake into textures and buffers.
using System;
using System.Linq;

namespace UnityEngine
{
    public struct GradientColorKey
    {
        public Color color;
        public float time;

        public GradientColorKey(Color col, float time)
        {
            color = col;
            this.time = time;
        }
    }

    public struct GradientAlphaKey
    {
        public float alpha, time;

        public GradientAlphaKey(float alpha, float time)
        {
            this.alpha = alpha;
            this.time = time;
        }
    }

    [Serializable]
    public class Gradient
    {
        public GradientColorKey[] colorKeys { get; set; } = { new GradientColorKey(Color.white, 0),
            new GradientColorKey(Color.white, 1) };
        public GradientAlphaKey[] alphaKeys { get; set; } = { new GradientAlphaKey(1, 0), new GradientAlphaKey(1, 1) };

        public void SetKeys(GradientColorKey[] colorKeys, GradientAlphaKey[] alphaKeys)
        {
            this.colorKeys = colorKeys.ToArray();
            this.alphaKeys = alphaKeys.ToArray();
        }

        public Color Evaluate(float time)
        {
            Keys.Around(colorKeys, key => key.time, time, out GradientColorKey from, out GradientColorKey to);
            Keys.Around(alphaKeys, key => key.time, time, out GradientAlphaKey fromAlpha, out GradientAlphaKey toAlpha);
            Color color = Color.Lerp(from.color, to.color, Mathf.InverseLerp(from.time, to.time, time));
            color.a = Mathf.Lerp(fromAlpha.alpha, toAlpha.alpha, Mathf.InverseLerp(fromAlpha.time, toAlpha.time, time));
            return color;
        }
    }

    public struct Keyframe
    {
        public float time, value, inTangent, outTangent;

        public Keyframe(float time, float value, float inTangent = 0, float outTangent = 0)
        {
            this.time = time;
            this.value = value;
            this.inTangent = inTangent;
            this.outTangent = outTangent;
        }
    }

    // A cubic Hermite spline, level before its first key and after its last.
    [Serializable]
    public class AnimationCurve
    {
        public AnimationCurve()
        {
        }

        public AnimationCurve(params Keyframe[] keys)
        {
            this.keys = keys.ToArray();
        }

        public Keyframe[] keys { get; set; } = Array.Empty<Keyframe>();
        public int length => keys.Length;

        public static AnimationCurve EaseInOut(float timeStart, float valueStart, float timeEnd, float valueEnd) =>
            new AnimationCurve(new Keyframe(timeStart, valueStart), new Keyframe(timeEnd, valueEnd));

        public static AnimationCurve Linear(float timeStart, float valueStart, float timeEnd, float valueEnd)
        {
            float slope = (valueEnd - valueStart) / (timeEnd - timeStart);
            return new AnimationCurve(
                new Keyframe(timeStart, valueStart, 0, slope), new Keyframe(timeEnd, valueEnd, slope, 0));
        }

        public float Evaluate(float time)
        {
            Keys.Around(keys, key => key.time, time, out Keyframe from, out Keyframe to);
            if (from.time == to.time || float.IsInfinity(from.outTangent) || float.IsInfinity(to.inTangent))
            {
                return from.value;
            }
            float t = Mathf.InverseLerp(from.time, to.time, time);
            float bend = (to.time - from.time) * t * (1 - t) * ((1 - t) * from.outTangent - t * to.inTangent);
            return Mathf.SmoothStep(from.value, to.value, t) + bend;
        }
    }

    static class Keys
    {
        // Finds the keys on either side of a time. Outside the keys, both are the nearest one.
        public static void Around<T>(T[] keys, Func<T, float> timeOf, float time, out T before, out T after)
        {
            T[] sorted = keys.OrderBy(timeOf).DefaultIfEmpty().ToArray();
            int passed = sorted.Count(key => timeOf(key) <= time);
            before = sorted[Math.Max(passed - 1, 0)];
            after = sorted[Math.Min(passed, sorted.Length - 1)];
        }
    }
}
