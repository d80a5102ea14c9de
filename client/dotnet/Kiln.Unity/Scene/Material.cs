// Materials and renderers. They keep what a script gives them, for a test to read; nothing draws.
using Kiln.Unity;

namespace UnityEngine
{
    // The calls that Material and MaterialPropertyBlock have in common.
    public abstract class MaterialProperties : Object
    {
        internal PropertySheet Sheet { get; set; } = new PropertySheet();

        public void SetFloat(int nameID, float value) => Sheet[nameID].Set(value);
        public void SetFloat(string name, float value) => SetFloat(Shader.PropertyToID(name), value);
        public float GetFloat(int nameID) => (float)Sheet[nameID].Number(0);
        public float GetFloat(string name) => GetFloat(Shader.PropertyToID(name));
        public void SetInt(int nameID, int value) => Sheet[nameID].Set(value);
        public void SetInt(string name, int value) => SetInt(Shader.PropertyToID(name), value);
        public int GetInt(int nameID) => (int)Sheet[nameID].Number(0);
        public int GetInt(string name) => GetInt(Shader.PropertyToID(name));
        public void SetVector(int nameID, Vector4 value) => Sheet[nameID].Set(value);
        public void SetVector(string name, Vector4 value) => SetVector(Shader.PropertyToID(name), value);
        public Vector4 GetVector(int nameID) => Sheet[nameID].Vector();
        public Vector4 GetVector(string name) => GetVector(Shader.PropertyToID(name));
        public void SetColor(int nameID, Color value) => Sheet[nameID].Set((Vector4)value);
        public void SetColor(string name, Color value) => SetColor(Shader.PropertyToID(name), value);
        public Color GetColor(int nameID) => Sheet[nameID].Vector();
        public Color GetColor(string name) => GetColor(Shader.PropertyToID(name));
        public void SetMatrix(int nameID, Matrix4x4 value) => Sheet[nameID].Set(value);
        public void SetMatrix(string name, Matrix4x4 value) => SetMatrix(Shader.PropertyToID(name), value);
        public Matrix4x4 GetMatrix(int nameID) => Sheet[nameID].Matrix();
        public Matrix4x4 GetMatrix(string name) => GetMatrix(Shader.PropertyToID(name));
        public void SetTexture(int nameID, Texture value) => Sheet[nameID].Bind(value);
        public void SetTexture(string name, Texture value) => SetTexture(Shader.PropertyToID(name), value);
        public Texture GetTexture(int nameID) => Sheet[nameID].Resource as Texture;
        public Texture GetTexture(string name) => GetTexture(Shader.PropertyToID(name));
        public void SetBuffer(int nameID, ComputeBuffer value) => Sheet[nameID].Bind(value);
        public void SetBuffer(string name, ComputeBuffer value) => SetBuffer(Shader.PropertyToID(name), value);
        public void SetBuffer(int nameID, GraphicsBuffer value) => Sheet[nameID].Bind(value);
        public void SetBuffer(string name, GraphicsBuffer value) => SetBuffer(Shader.PropertyToID(name), value);
    }

    public sealed class MaterialPropertyBlock : MaterialProperties
    {
        public void Clear() => Sheet = new PropertySheet();
    }

    public class Material : MaterialProperties
    {
        readonly KeywordSet keywords = new KeywordSet();

        public Material(Shader shader)
        {
            this.shader = shader;
        }

        public Material(Material source) : this(source.shader)
        {
            Sheet = source.Sheet.Clone();
            keywords.Replace(source.keywords.Enabled);
        }

        public Shader shader { get; set; }
        public bool enableInstancing { get; set; }

        public Color color
        {
            get { return GetColor("_Color"); }
            set { SetColor("_Color", value); }
        }

        public Texture mainTexture
        {
            get { return GetTexture("_MainTex"); }
            set { SetTexture("_MainTex", value); }
        }

        public void EnableKeyword(string keyword) => keywords.Set(keyword, true);
        public void DisableKeyword(string keyword) => keywords.Set(keyword, false);
        public bool IsKeywordEnabled(string keyword) => keywords.Enabled.Contains(keyword);

        public bool SetPass(int pass)
        {
            Player.Current.Draw();
            return true;
        }

        internal override Object Clone() => new Material(this);
    }

    public class Renderer : Component
    {
        PropertySheet overrides = new PropertySheet();

        public bool enabled { get; set; } = true;
        public Material sharedMaterial { get; set; } = new Material(Shader.Find("Standard"));

        public Material material
        {
            get { return sharedMaterial; }
            set { sharedMaterial = value; }
        }

        public void SetPropertyBlock(MaterialPropertyBlock properties) =>
            overrides = properties?.Sheet.Clone() ?? new PropertySheet();
        public void GetPropertyBlock(MaterialPropertyBlock properties) => properties.Sheet = overrides.Clone();
    }

    public class MeshRenderer : Renderer
    {
    }
}
