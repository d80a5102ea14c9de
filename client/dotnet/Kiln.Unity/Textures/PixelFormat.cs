// How a pixel lies in memory, and its conversion to and from a colour.
using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Text.RegularExpressions;
using UnityEngine;
using UnityEngine.Experimental.Rendering;

namespace Kiln.Unity
{
    // There is one object for each layout, so they compare by reference.
    sealed class PixelFormat
    {
        const string Rgba = "RGBA";

        enum Encoding
        {
            UNorm, SNorm, UInt, SInt, SFloat, UFloat,
        }

        static readonly string[] kilnEndings = { "", "_snorm", "ui", "i", "f" }; // for each Encoding
        static readonly ConcurrentDictionary<string, PixelFormat> known =
            new ConcurrentDictionary<string, PixelFormat>();

        readonly string channels; // from the lowest bits up
        readonly int[] widths;
        readonly Encoding encoding;

        // The name is like a GraphicsFormat's: "R16G16_SFloat". A packed format's starts at the highest bits.
        PixelFormat(string name)
        {
            string[] parts = name.Split('_');
            Match[] fields = Regex.Matches(parts[0], @"(\D)(\d+)").Cast<Match>().ToArray();
            if (parts[1].EndsWith("Pack32", StringComparison.Ordinal))
            {
                Array.Reverse(fields);
            }
            channels = string.Concat(fields.Select(field => field.Groups[1].Value));
            widths = fields.Select(field => int.Parse(field.Groups[2].Value)).ToArray();
            encoding = (Encoding)Enum.Parse(typeof(Encoding), parts[1].Replace("Pack32", ""));
            Size = widths.Sum() / 8;
        }

        public int Size { get; }
        public bool IsInteger => encoding == Encoding.UInt || encoding == Encoding.SInt;
        public bool IsSigned => encoding == Encoding.SInt || encoding == Encoding.SNorm;

        bool IsPacked => widths[0] % 8 != 0;

        // What the GPU holds for it: other orders of channels, and three channels, become RGBA.
        public PixelFormat Stored =>
            IsPacked || channels == "R" || channels == "RG" || channels == Rgba
                ? this
                : Of(string.Concat(Rgba.Select(channel => $"{channel}{widths[0]}")) + $"_{encoding}");

        // Kiln's name for a stored format. An integer format has one for each sign.
        public string KilnName(bool isSigned)
        {
            if (IsPacked)
            {
                return encoding == Encoding.UFloat ? "r11g11b10f" : "rgb10a2";
            }
            Encoding kind = !IsInteger ? encoding : isSigned ? Encoding.SInt : Encoding.UInt;
            return $"{channels.ToLowerInvariant()}{widths[0]}{kilnEndings[(int)kind]}";
        }

        static PixelFormat Of(string name) => known.GetOrAdd(name, each => new PixelFormat(each));

        public static PixelFormat Of(GraphicsFormat format)
        {
            if (format == GraphicsFormat.None || !Enum.IsDefined(typeof(GraphicsFormat), format))
            {
                throw new NotSupportedException("Kiln has no such format: it has no depth or compressed textures");
            }
            return Of(format.ToString().Replace("SRGB", "UNorm"));
        }

        public static PixelFormat Of(TextureFormat format)
        {
            return format == TextureFormat.Alpha8
                ? Of("A8_UNorm")
                : format == TextureFormat.ARGB32 ? Of("A8R8G8B8_UNorm")
                : Of(GraphicsFormatUtility.GetGraphicsFormat(format, false));
        }

        // A channel that the format lacks is 0, or 1 if it is alpha. The spans here are not
        // read-only ones, whose indexer Mono's compiler calls in a way that .NET cannot run.
        public Color Read(Span<byte> pixel)
        {
            Color color = Color.black;
            for (int i = 0, at = 0; i < widths.Length; at += widths[i++])
            {
                ulong bits = 0;
                for (int index = (at + widths[i] - 1) / 8; index >= at / 8; index--)
                {
                    bits = bits << 8 | pixel[index];
                }
                color[Rgba.IndexOf(channels[i])] = Decode((uint)(bits >> at % 8 & Mask(widths[i])), widths[i]);
            }
            return color;
        }

        public void Write(Span<byte> pixel, Color color)
        {
            pixel.Slice(0, Size).Clear();
            for (int i = 0, at = 0; i < widths.Length; at += widths[i++])
            {
                ulong bits = ((ulong)Encode(color[Rgba.IndexOf(channels[i])], widths[i]) & Mask(widths[i])) << at % 8;
                for (int index = at / 8; bits != 0; bits >>= 8)
                {
                    pixel[index++] |= (byte)bits;
                }
            }
        }

        static ulong Mask(int width) => (1ul << width) - 1;

        double Largest(int width) => Mask(IsSigned ? width - 1 : width);

        float Decode(uint bits, int width)
        {
            if (encoding == Encoding.SFloat)
            {
                return width == 16 ? Mathf.HalfToFloat((ushort)bits) : BitConverter.Int32BitsToSingle((int)bits);
            }
            if (encoding == Encoding.UFloat)
            {
                return SmallFloat.Decode(bits, width - 5);
            }
            double number = IsSigned ? (long)((int)bits << (32 - width) >> (32 - width)) : bits;
            return (float)(IsInteger ? number : Math.Max(number / Largest(width), -1));
        }

        long Encode(float value, int width)
        {
            if (encoding == Encoding.SFloat)
            {
                return width == 16 ? Mathf.FloatToHalf(value) : BitConverter.SingleToInt32Bits(value);
            }
            if (encoding == Encoding.UFloat)
            {
                return SmallFloat.Encode(value, width - 5);
            }
            double largest = Largest(width), least = !IsSigned ? 0 : IsInteger ? -largest - 1 : -largest;
            double number = IsInteger ? value : Math.Round(value * largest);
            return float.IsNaN(value) ? 0 : (long)Math.Max(least, Math.Min(largest, number));
        }

        public static void Convert(PixelFormat from, Span<byte> source, PixelFormat to, Span<byte> target)
        {
            if (from == to)
            {
                source.CopyTo(target);
            }
            else if (from.encoding == to.encoding && from.widths[0] == to.widths[0] && !from.IsPacked)
            {
                Shuffle(from, source, to, target);
            }
            else
            {
                for (int i = 0; i < source.Length / from.Size; i++)
                {
                    to.Write(target.Slice(i * to.Size), from.Read(source.Slice(i * from.Size)));
                }
            }
        }

        // Moves channels byte by byte, which keeps integers that a float would round.
        static void Shuffle(PixelFormat from, Span<byte> source, PixelFormat to, Span<byte> target)
        {
            int width = to.widths[0] / 8, count = source.Length / from.Size;
            var black = new byte[to.Size];
            to.Write(black, Color.black);
            for (int at = 0; at < to.Size; at++)
            {
                int channel = from.channels.IndexOf(to.channels[at / width]);
                for (int i = 0; i < count; i++)
                {
                    target[i * to.Size + at] = channel < 0
                        ? black[at]
                        : source[i * from.Size + channel * width + at % width];
                }
            }
        }
    }
}
