// Values and resources that scripts have set, by property id.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using UnityEngine;

namespace Kiln.Unity
{
    // A shader's variable as raw constant buffer data, or what is bound to it.
    sealed class Property
    {
        public uint[] Words = new uint[4];
        public int WordCount; // 0 until a value is set
        public bool IsFloat;

        public object Resource; // a BufferStorage or a Texture
        public int Mip;
        public int Offset, Size; // of a constant buffer

        // Data that is shorter than an earlier value leaves the rest of that in place.
        public void Set<T>(ReadOnlySpan<T> values, bool isFloat) where T : struct
        {
            ReadOnlySpan<uint> words = MemoryMarshal.Cast<T, uint>(values);
            if (words.Length > Words.Length)
            {
                Array.Resize(ref Words, words.Length);
            }
            words.CopyTo(Words);
            WordCount = Math.Max(WordCount, words.Length);
            IsFloat = isFloat;
        }

        public void Set(int value) => SetWord((uint)value, false);

        public unsafe void Set(float value) => SetWord(*(uint*)&value, true);

        public unsafe void Set(Vector4 value)
        {
            fixed (uint* words = Words)
            {
                *(Vector4*)words = value;
            }
            WordCount = Math.Max(WordCount, 4);
            IsFloat = true;
        }

        public unsafe void Set(Matrix4x4 value) => Set(new ReadOnlySpan<float>(&value, 16), true);

        void SetWord(uint word, bool isFloat)
        {
            Words[0] = word;
            WordCount = Math.Max(WordCount, 1);
            IsFloat = isFloat;
        }

        // The number at `index`, by its value. What was never set is 0.
        public double Number(int index)
        {
            int bits = index < WordCount ? (int)Words[index] : 0;
            return IsFloat ? (double)BitConverter.Int32BitsToSingle(bits) : bits;
        }

        public Vector4 Vector(int first = 0) =>
            new Vector4(
                (float)Number(first), (float)Number(first + 1), (float)Number(first + 2), (float)Number(first + 3));

        public Matrix4x4 Matrix() => new Matrix4x4(Vector(0), Vector(4), Vector(8), Vector(12));

        public void Bind(object resource, int mip = 0, int offset = 0, int size = 0)
        {
            Resource = resource;
            Mip = mip;
            Offset = offset;
            Size = size;
        }

        public Property Clone()
        {
            var copy = (Property)MemberwiseClone();
            copy.Words = (uint[])Words.Clone();
            return copy;
        }
    }

    // A property is made when it is first asked for and never moves, so kernels can keep it.
    sealed class PropertySheet
    {
        static readonly Dictionary<string, int> ids = new Dictionary<string, int>();

        Property[] properties = new Property[0];

        // Scripts call this from static initialisers and from any thread.
        public static int IdOf(string name)
        {
            lock (ids)
            {
                if (!ids.TryGetValue(name, out int id))
                {
                    id = ids[name] = ids.Count + 1;
                }
                return id;
            }
        }

        public Property this[string name] => this[IdOf(name)];

        public Property this[int id] =>
            (uint)id < properties.Length && properties[id] != null ? properties[id] : Create(id);

        Property Create(int id)
        {
            if (id < 0 || id > ids.Count)
            {
                return new Property(); // no name has this id, so it is ignored as an unknown name is
            }
            if (id >= properties.Length)
            {
                Array.Resize(ref properties, 2 * id + 1);
            }
            return properties[id] = new Property();
        }

        public PropertySheet Clone() =>
            new PropertySheet { properties = Array.ConvertAll(properties, each => each?.Clone()) };
    }

    // The keywords that are on, with a version by which shaders notice a change.
    sealed class KeywordSet
    {
        public readonly SortedSet<string> Enabled = new SortedSet<string>(StringComparer.Ordinal);

        public int Version { get; private set; }

        public void Set(string keyword, bool isOn)
        {
            Version += (isOn ? Enabled.Add(keyword) : Enabled.Remove(keyword)) ? 1 : 0;
        }

        public void Replace(IEnumerable<string> keywords)
        {
            Enabled.Clear();
            Enabled.UnionWith(keywords ?? new string[0]);
            Version++;
        }
    }

    // What Shader.SetGlobal* and Shader.EnableKeyword set.
    sealed class ShaderGlobals
    {
        public readonly PropertySheet Properties = new PropertySheet();
        public readonly KeywordSet Keywords = new KeywordSet();
    }
}
