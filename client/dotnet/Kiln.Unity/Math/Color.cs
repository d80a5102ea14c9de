// Colours, as four floats and as four bytes.
using System;
using Kiln.Unity;

namespace UnityEngine
{
    [Serializable]
    public struct Color : IEquatable<Color>
    {
        public float r, g, b, a;

        public Color(float r, float g, float b, float a = 1)
        {
            this.r = r;
            this.g = g;
            this.b = b;
            this.a = a;
        }

        public static Color clear => new Color(0, 0, 0, 0);
        public static Color black => new Color(0, 0, 0);
        public static Color white => new Color(1, 1, 1);
        public static Color gray => new Color(0.5f, 0.5f, 0.5f);
        public static Color grey => gray;
        public static Color red => new Color(1, 0, 0);
        public static Color green => new Color(0, 1, 0);
        public static Color blue => new Color(0, 0, 1);
        public static Color cyan => new Color(0, 1, 1);
        public static Color magenta => new Color(1, 0, 1);
        public static Color yellow => new Color32(255, 235, 4, 255);

        public float grayscale => 0.299f * r + 0.587f * g + 0.114f * b;
        public float maxColorComponent => Mathf.Max(r, g, b);
        public Color linear =>
            new Color(Mathf.GammaToLinearSpace(r), Mathf.GammaToLinearSpace(g), Mathf.GammaToLinearSpace(b), a);
        public Color gamma =>
            new Color(Mathf.LinearToGammaSpace(r), Mathf.LinearToGammaSpace(g), Mathf.LinearToGammaSpace(b), a);

        public float this[int index]
        {
            get { return Components.At<Color, float>(ref this, index); }
            set { Components.At<Color, float>(ref this, index) = value; }
        }

        public static Color Lerp(Color a, Color b, float t) => Vector4.Lerp(a, b, t);
        public static Color LerpUnclamped(Color a, Color b, float t) => Vector4.LerpUnclamped(a, b, t);

        public static Color HSVToRGB(float H, float S, float V, bool hdr = true)
        {
            Color color = white;
            for (int i = 0; i < 3; i++)
            {
                // Each channel is full within a sixth of a turn of its own hue, and gone after a third.
                float sixths = Mathf.Abs(Mathf.Repeat(6 * H - 2 * i + 3, 6) - 3);
                float value = V * (1 - S * Mathf.Clamp01(sixths - 1));
                color[i] = hdr ? value : Mathf.Clamp01(value);
            }
            return color;
        }

        public static void RGBToHSV(Color rgbColor, out float H, out float S, out float V)
        {
            V = rgbColor.maxColorComponent;
            float chroma = V - Mathf.Min(rgbColor.r, rgbColor.g, rgbColor.b);
            int top = V == rgbColor.r ? 0 : V == rgbColor.g ? 1 : 2;
            S = V == 0 ? 0 : chroma / V;
            H = chroma == 0
                ? 0
                : Mathf.Repeat((2 * top + (rgbColor[(top + 1) % 3] - rgbColor[(top + 2) % 3]) / chroma) / 6, 1);
        }

        public static implicit operator Vector4(Color c) => new Vector4(c.r, c.g, c.b, c.a);
        public static implicit operator Color(Vector4 v) => new Color(v.x, v.y, v.z, v.w);
        public static Color operator +(Color a, Color b) => (Vector4)a + (Vector4)b;
        public static Color operator -(Color a, Color b) => (Vector4)a - (Vector4)b;
        public static Color operator *(Color a, Color b) => Vector4.Scale(a, b);
        public static Color operator *(Color a, float b) => (Vector4)a * b;
        public static Color operator *(float b, Color a) => a * b;
        public static Color operator /(Color a, float b) => (Vector4)a / b;
        public static bool operator ==(Color a, Color b) => (Vector4)a == (Vector4)b;
        public static bool operator !=(Color a, Color b) => !(a == b);
        public bool Equals(Color other) => ((Vector4)this).Equals((Vector4)other);
        public override bool Equals(object other) => other is Color && Equals((Color)other);
        public override int GetHashCode() => ((Vector4)this).GetHashCode();
        public override string ToString() => ToString("F3");
        public string ToString(string format) => "RGBA" + Components.Format(format, r, g, b, a);
    }

    [Serializable]
    public struct Color32
    {
        public byte r, g, b, a;

        public Color32(byte r, byte g, byte b, byte a)
        {
            this.r = r;
            this.g = g;
            this.b = b;
            this.a = a;
        }

        static byte ToByte(float value) => (byte)Mathf.Round(Mathf.Clamp01(value) * 255);

        public static Color32 Lerp(Color32 a, Color32 b, float t) => Color.Lerp(a, b, t);
        public static implicit operator Color32(Color c) =>
            new Color32(ToByte(c.r), ToByte(c.g), ToByte(c.b), ToByte(c.a));
        public static implicit operator Color(Color32 c) => new Color(c.r, c.g, c.b, c.a) / 255;
        public override string ToString() => $"RGBA({r}, {g}, {b}, {a})";
    }
}
