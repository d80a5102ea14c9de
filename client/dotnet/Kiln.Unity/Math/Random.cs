// Unity's random numbers, by Marsaglia's xorshift128. A new player starts from the seed 0.
using System;

namespace UnityEngine
{
    public static class Random
    {
        const uint Mantissa = (1 << 23) - 1;

        [Serializable]
        public struct State
        {
            internal uint X, Y, Z, W;
        }

        public static State state { get; set; } = Seeded(0);

        static State Seeded(uint seed)
        {
            Func<uint> spread = () => seed = seed * 1812433253 + 1;
            return new State { X = seed, Y = spread(), Z = spread(), W = spread() };
        }

        static uint Next()
        {
            State old = state;
            uint mixed = old.X ^ old.X << 11;
            state = new State { X = old.Y, Y = old.Z, Z = old.W, W = old.W ^ old.W >> 19 ^ mixed ^ mixed >> 8 };
            return state.W;
        }

        public static void InitState(int seed) => state = Seeded((uint)seed);

        public static float value => (Next() & Mantissa) / (float)Mantissa;
        public static Vector2 insideUnitCircle => OnCircle(Mathf.Sqrt(value));
        public static Vector3 insideUnitSphere => onUnitSphere * Mathf.Pow(value, 1f / 3);
        public static Quaternion rotation => rotationUniform;

        public static Vector3 onUnitSphere
        {
            get
            {
                float z = Range(-1f, 1f);
                return (Vector3)OnCircle(Mathf.Sqrt(1 - z * z)) + Vector3.forward * z;
            }
        }

        public static Quaternion rotationUniform
        {
            get
            {
                float share = value;
                Vector2 a = OnCircle(Mathf.Sqrt(share)), b = OnCircle(Mathf.Sqrt(1 - share));
                return new Quaternion(a.x, a.y, b.x, b.y);
            }
        }

        static Vector2 OnCircle(float radius)
        {
            float angle = 2 * Mathf.PI * value;
            return new Vector2(Mathf.Cos(angle), Mathf.Sin(angle)) * radius;
        }

        public static float Range(float minInclusive, float maxInclusive) =>
            Mathf.Lerp(maxInclusive, minInclusive, value);

        public static int Range(int minInclusive, int maxExclusive)
        {
            long span = (long)maxExclusive - minInclusive;
            return span == 0 ? minInclusive : (int)(minInclusive + Math.Sign(span) * (Next() % span));
        }

        public static Color ColorHSV(float hueMin = 0, float hueMax = 1, float saturationMin = 0,
            float saturationMax = 1, float valueMin = 0, float valueMax = 1, float alphaMin = 1, float alphaMax = 1)
        {
            Color color = Color.HSVToRGB(
                Range(hueMin, hueMax), Range(saturationMin, saturationMax), Range(valueMin, valueMax));
            color.a = Range(alphaMin, alphaMax);
            return color;
        }
    }
}
