// Unsigned floats with five bits of exponent: a half's magnitude, and the parts of r11g11b10f.
using System;

namespace Kiln.Unity
{
    static class SmallFloat
    {
        const int Bias = 15, InfiniteExponent = 31;

        // Rounds to the nearest, and a tie to the even one. Negative numbers become 0.
        public static uint Encode(float value, int mantissaBits)
        {
            uint infinity = (uint)InfiniteExponent << mantissaBits;
            if (float.IsNaN(value))
            {
                return infinity | 1u << (mantissaBits - 1);
            }
            if (value <= 0)
            {
                return 0;
            }
            int exponent = Math.Max((BitConverter.SingleToInt32Bits(value) >> 23) - 127, 1 - Bias);
            // This has the leading 1, which carries into the exponent's field.
            double significand = Math.Round(value * Math.Pow(2, mantissaBits - exponent));
            return (uint)Math.Min(((exponent + Bias - 1) << mantissaBits) + significand, infinity);
        }

        public static float Decode(uint bits, int mantissaBits)
        {
            int exponent = (int)(bits >> mantissaBits);
            uint one = 1u << mantissaBits, mantissa = bits % one;
            if (exponent == InfiniteExponent)
            {
                return mantissa == 0 ? float.PositiveInfinity : float.NaN;
            }
            return (float)((exponent == 0 ? 2 * mantissa : one + mantissa) * Math.Pow(2,
                exponent - Bias - mantissaBits));
        }
    }
}
