// Property ids, and the values and keywords that all shaders share.
using System.Collections.Generic;
using System.Linq;
using Kiln.Unity;
using UnityEngine.Rendering;

namespace UnityEngine
{
    // An instance only has a name: shaders that draw are not compiled.
    public sealed class Shader : Object
    {
        Shader()
        {
        }

        static PropertySheet Globals => Player.Current.Globals.Properties;
        static KeywordSet Keywords => Player.Current.Globals.Keywords;

        public static Shader Find(string name) => new Shader { name = name };

        public static int PropertyToID(string name) => PropertySheet.IdOf(name);

        public static void SetGlobalFloat(int nameID, float value) => Globals[nameID].Set(value);
        public static void SetGlobalFloat(string name, float value) => SetGlobalFloat(PropertyToID(name), value);
        public static void SetGlobalInt(int nameID, int value) => Globals[nameID].Set(value);
        public static void SetGlobalInt(string name, int value) => SetGlobalInt(PropertyToID(name), value);
        public static void SetGlobalInteger(int nameID, int value) => Globals[nameID].Set(value);
        public static void SetGlobalInteger(string name, int value) => SetGlobalInteger(PropertyToID(name), value);
        public static void SetGlobalVector(int nameID, Vector4 value) => Globals[nameID].Set(value);
        public static void SetGlobalVector(string name, Vector4 value) => SetGlobalVector(PropertyToID(name), value);
        public static void SetGlobalColor(int nameID, Color value) => Globals[nameID].Set((Vector4)value);
        public static void SetGlobalColor(string name, Color value) => SetGlobalColor(PropertyToID(name), value);
        public static void SetGlobalMatrix(int nameID, Matrix4x4 value) => Globals[nameID].Set(value);
        public static void SetGlobalMatrix(string name, Matrix4x4 value) => SetGlobalMatrix(PropertyToID(name), value);
        public static void SetGlobalFloatArray(int nameID, IList<float> values) =>
            SetGlobalVectorArray(nameID, values.Select(value => new Vector4(value, 0)).ToArray());
        public static void SetGlobalFloatArray(string name, IList<float> values) =>
            SetGlobalFloatArray(PropertyToID(name), values);
        public static void SetGlobalVectorArray(int nameID, IList<Vector4> values) =>
            Globals[nameID].Set<Vector4>(values.ToArray(), true);
        public static void SetGlobalVectorArray(string name, IList<Vector4> values) =>
            SetGlobalVectorArray(PropertyToID(name), values);
        public static void SetGlobalMatrixArray(int nameID, IList<Matrix4x4> values) =>
            Globals[nameID].Set<Matrix4x4>(values.ToArray(), true);
        public static void SetGlobalMatrixArray(string name, IList<Matrix4x4> values) =>
            SetGlobalMatrixArray(PropertyToID(name), values);
        public static void SetGlobalTexture(int nameID, Texture value) => Globals[nameID].Bind(value);
        public static void SetGlobalTexture(string name, Texture value) => SetGlobalTexture(PropertyToID(name), value);
        public static void SetGlobalBuffer(int nameID, ComputeBuffer value) => Globals[nameID].Bind(value?.Storage);
        public static void SetGlobalBuffer(string name, ComputeBuffer value) =>
            SetGlobalBuffer(PropertyToID(name), value);
        public static void SetGlobalBuffer(int nameID, GraphicsBuffer value) => Globals[nameID].Bind(value?.Storage);
        public static void SetGlobalBuffer(string name, GraphicsBuffer value) =>
            SetGlobalBuffer(PropertyToID(name), value);
        public static void SetGlobalConstantBuffer(int nameID, ComputeBuffer value, int offset, int size) =>
            Globals[nameID].Bind(value?.Storage, 0, offset, size);
        public static void SetGlobalConstantBuffer(string name, ComputeBuffer value, int offset, int size) =>
            SetGlobalConstantBuffer(PropertyToID(name), value, offset, size);
        public static void SetGlobalConstantBuffer(int nameID, GraphicsBuffer value, int offset, int size) =>
            Globals[nameID].Bind(value?.Storage, 0, offset, size);
        public static void SetGlobalConstantBuffer(string name, GraphicsBuffer value, int offset, int size) =>
            SetGlobalConstantBuffer(PropertyToID(name), value, offset, size);
        public static float GetGlobalFloat(int nameID) => (float)Globals[nameID].Number(0);
        public static float GetGlobalFloat(string name) => GetGlobalFloat(PropertyToID(name));
        public static int GetGlobalInt(int nameID) => (int)Globals[nameID].Number(0);
        public static int GetGlobalInt(string name) => GetGlobalInt(PropertyToID(name));
        public static Vector4 GetGlobalVector(int nameID) => Globals[nameID].Vector();
        public static Vector4 GetGlobalVector(string name) => GetGlobalVector(PropertyToID(name));
        public static Color GetGlobalColor(int nameID) => Globals[nameID].Vector();
        public static Color GetGlobalColor(string name) => GetGlobalColor(PropertyToID(name));
        public static Matrix4x4 GetGlobalMatrix(int nameID) => Globals[nameID].Matrix();
        public static Matrix4x4 GetGlobalMatrix(string name) => GetGlobalMatrix(PropertyToID(name));
        public static Texture GetGlobalTexture(int nameID) => Globals[nameID].Resource as Texture;
        public static Texture GetGlobalTexture(string name) => GetGlobalTexture(PropertyToID(name));

        public static void EnableKeyword(string keyword) => Keywords.Set(keyword, true);
        public static void DisableKeyword(string keyword) => Keywords.Set(keyword, false);
        public static bool IsKeywordEnabled(string keyword) => Keywords.Enabled.Contains(keyword);
        public static void EnableKeyword(in GlobalKeyword keyword) => SetKeyword(keyword, true);
        public static void DisableKeyword(in GlobalKeyword keyword) => SetKeyword(keyword, false);
        public static void SetKeyword(in GlobalKeyword keyword, bool value) => Keywords.Set(keyword.name, value);
        public static bool IsKeywordEnabled(in GlobalKeyword keyword) => IsKeywordEnabled(keyword.name);
    }
}

namespace UnityEngine.Rendering
{
    public readonly struct GlobalKeyword
    {
        public GlobalKeyword(string name)
        {
            this.name = name;
        }

        public string name { get; }

        public static GlobalKeyword Create(string name) => new GlobalKeyword(name);

        public override string ToString() => name;
    }

    public readonly struct LocalKeyword
    {
        public LocalKeyword(ComputeShader shader, string name)
        {
            this.name = name;
            isValid = shader.File.Keywords.Contains(name);
        }

        public string name { get; }
        public bool isValid { get; }

        public override string ToString() => name;
    }

    public readonly struct LocalKeywordSpace
    {
        readonly ComputeShader shader;

        internal LocalKeywordSpace(ComputeShader shader)
        {
            this.shader = shader;
        }

        public string[] keywordNames => shader.File.Keywords.ToArray();
        public LocalKeyword[] keywords => keywordNames.Select(FindKeyword).ToArray();
        public uint keywordCount => (uint)keywordNames.Length;

        public LocalKeyword FindKeyword(string name) => new LocalKeyword(shader, name);
    }
}
