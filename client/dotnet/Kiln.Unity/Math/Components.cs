// What vectors, colours and matrices share: access to their numbers by index, and their text.
using System;
using System.Globalization;
using System.Runtime.InteropServices;

namespace Kiln.Unity
{
    static class Components
    {
        public static ref TPart At<T, TPart>(ref T value, int index) where T : struct where TPart : struct
        {
            Span<TPart> parts = MemoryMarshal.Cast<T, TPart>(MemoryMarshal.CreateSpan(ref value, 1));
            return ref parts[index];
        }

        public static string Format(string format, params float[] numbers)
        {
            string[] texts = Array.ConvertAll(numbers, number => number.ToString(format, CultureInfo.InvariantCulture));
            return $"({string.Join(", ", texts)})";
        }
    }
}
