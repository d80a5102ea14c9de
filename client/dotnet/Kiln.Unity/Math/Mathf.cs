// Unity's functions of floats. Like Unity's, they work in double precision and round once.
using System;
using System.Linq;
using Kiln.Unity;

namespace UnityEngine
{
    public static class Mathf
    {
        public const float PI = (float)Math.PI;
        public const float Infinity = float.PositiveInfinity;
        public const float NegativeInfinity = float.NegativeInfinity;
        public const float Deg2Rad = PI / 180;
        public const float Rad2Deg = 180 / PI;
        public const float Epsilon = float.Epsilon;

        public static float Sin(float f) => (float)Math.Sin(f);
        public static float Cos(float f) => (float)Math.Cos(f);
        public static float Tan(float f) => (float)Math.Tan(f);
        public static float Asin(float f) => (float)Math.Asin(f);
        public static float Acos(float f) => (float)Math.Acos(f);
        public static float Atan(float f) => (float)Math.Atan(f);
        public static float Atan2(float y, float x) => (float)Math.Atan2(y, x);
        public static float Sqrt(float f) => (float)Math.Sqrt(f);
        public static float Pow(float f, float p) => (float)Math.Pow(f, p);
        public static float Exp(float power) => (float)Math.Exp(power);
        public static float Log(float f) => (float)Math.Log(f);
        public static float Log(float f, float p) => (float)Math.Log(f, p);
        public static float Log10(float f) => (float)Math.Log10(f);

        public static float Ceil(float f) => (float)Math.Ceiling(f);
        public static float Floor(float f) => (float)Math.Floor(f);
        public static float Round(float f) => (float)Math.Round(f);
        public static int CeilToInt(float f) => (int)Math.Ceiling(f);
        public static int FloorToInt(float f) => (int)Math.Floor(f);
        public static int RoundToInt(float f) => (int)Math.Round(f);

        public static float Abs(float f) => Math.Abs(f);
        public static int Abs(int value) => Math.Abs(value);
        public static float Sign(float f) => f >= 0 ? 1 : -1;
        public static float Min(float a, float b) => a < b ? a : b;
        public static float Max(float a, float b) => a > b ? a : b;
        public static int Min(int a, int b) => Math.Min(a, b);
        public static int Max(int a, int b) => Math.Max(a, b);
        public static float Min(params float[] values) => values.DefaultIfEmpty().Min();
        public static float Max(params float[] values) => values.DefaultIfEmpty().Max();
        public static int Min(params int[] values) => values.DefaultIfEmpty().Min();
        public static int Max(params int[] values) => values.DefaultIfEmpty().Max();
        public static float Clamp(float value, float min, float max) => value < min ? min : value > max ? max : value;
        public static int Clamp(int value, int min, int max) => value < min ? min : Math.Min(value, max);
        public static float Clamp01(float value) => Clamp(value, 0f, 1f);
        public static bool Approximately(float a, float b) =>
            Abs(b - a) < Max(1e-6f * Max(Abs(a), Abs(b)), 8 * Epsilon);

        public static float Lerp(float a, float b, float t) => LerpUnclamped(a, b, Clamp01(t));
        public static float LerpUnclamped(float a, float b, float t) => a + (b - a) * t;
        public static float LerpAngle(float a, float b, float t) => a + DeltaAngle(a, b) * Clamp01(t);
        public static float InverseLerp(float a, float b, float value) => a == b ? 0 : Clamp01((value - a) / (b - a));
        public static float Repeat(float t, float length) => Clamp(t - Floor(t / length) * length, 0, length);
        public static float PingPong(float t, float length) => length - Abs(Repeat(t, 2 * length) - length);
        public static float MoveTowards(float current, float target, float maxDelta) =>
            Abs(target - current) <= maxDelta ? target : current + Sign(target - current) * maxDelta;

        public static float SmoothStep(float from, float to, float t)
        {
            t = Clamp01(t);
            return LerpUnclamped(from, to, t * t * (3 - 2 * t));
        }

        public static float DeltaAngle(float current, float target)
        {
            float delta = Repeat(target - current, 360);
            return delta > 180 ? delta - 360 : delta;
        }

        public static bool IsPowerOfTwo(int value) => (value & (value - 1)) == 0;

        public static int NextPowerOfTwo(int value)
        {
            long power = value > 0 ? 1 : 0;
            while (power < value)
            {
                power *= 2;
            }
            return (int)power;
        }

        public static int ClosestPowerOfTwo(int value)
        {
            int next = NextPowerOfTwo(value);
            return value - next / 2 < next - value ? next / 2 : next;
        }

        // The sRGB curve.
        public static float GammaToLinearSpace(float value) =>
            value <= 0.04045f ? value / 12.92f : Pow((value + 0.055f) / 1.055f, 2.4f);
        public static float LinearToGammaSpace(float value) =>
            value <= 0.0031308f ? value * 12.92f : 1.055f * Pow(value, 1 / 2.4f) - 0.055f;

        public static ushort FloatToHalf(float val) =>
            (ushort)((uint)BitConverter.SingleToInt32Bits(val) >> 31 << 15 | SmallFloat.Encode(Abs(val), 10));
        public static float HalfToFloat(ushort val) =>
            SmallFloat.Decode(val & 0x7fffu, 10) * (val >> 15 == 0 ? 1f : -1f);

        // Gradient noise from 0 to 1. Unity does not document its pattern, so this is another.
        public static float PerlinNoise(float x, float y)
        {
            int column = FloorToInt(x), row = FloorToInt(y);
            float u = x - column, v = y - row;
            float below = LerpUnclamped(Slope(column, row, u, v), Slope(column + 1, row, u - 1, v), Fade(u));
            float above = LerpUnclamped(
                Slope(column, row + 1, u, v - 1), Slope(column + 1, row + 1, u - 1, v - 1), Fade(u));
            return 0.5f + 0.5f * LerpUnclamped(below, above, Fade(v));
        }

        static float Fade(float t) => t * t * t * (t * (6 * t - 15) + 10);

        // The height at (u, v) of a plane through a lattice point, tilted along one of the diagonals.
        static float Slope(int column, int row, float u, float v)
        {
            uint hash = (uint)column * 0x9e3779b1 ^ (uint)row * 0x85ebca6b;
            hash = (hash ^ hash >> 15) * 0xc2b2ae35;
            return (hash >> 31 == 0 ? u : -u) + ((hash >> 30 & 1) == 0 ? v : -v);
        }
    }
}
