// Unity's ComputeShader: what is set on it stays set, and a dispatch takes a copy.
using System;
using System.Collections.Generic;
using System.Linq;
using Kiln;
using Kiln.Unity;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public sealed class ComputeShader : Object
    {
        sealed class KernelState
        {
            public PropertySheet Bindings = new PropertySheet();
            public readonly Dictionary<Kernel, KernelBinder> Variants = new Dictionary<Kernel, KernelBinder>();
            public KernelBinder Current;
            public int KeywordVersion; // of the keywords that Current was chosen by
        }

        internal readonly ShaderFile File;
        readonly PropertySheet sheet = new PropertySheet();
        readonly KeywordSet keywords = new KeywordSet();
        readonly KernelState[] kernels;

        internal ComputeShader(ShaderFile file)
        {
            File = file;
            name = file.Name;
            kernels = file.Kernels.Select(kernel => new KernelState()).ToArray();
        }

        internal override Object Clone()
        {
            var copy = new ComputeShader(File);
            copy.keywords.Replace(keywords.Enabled);
            return copy;
        }

        KernelState State(int kernelIndex)
        {
            if ((uint)kernelIndex >= kernels.Length)
            {
                throw new IndexOutOfRangeException(
                    $"{name} has {kernels.Length} kernels, and none with the index {kernelIndex}");
            }
            return kernels[kernelIndex];
        }

        // Compiles the kernel's present variant, if this is its first use.
        KernelBinder Binder(int kernelIndex)
        {
            KernelState state = State(kernelIndex);
            int version = keywords.Version + File.Player.Globals.Keywords.Version;
            if (state.Current == null || state.KeywordVersion != version)
            {
                Kernel kernel = File.Variant(kernelIndex, keywords);
                if (!state.Variants.TryGetValue(kernel, out state.Current))
                {
                    state.Current = state.Variants[kernel] = new KernelBinder(File, kernel, sheet, state.Bindings);
                }
                state.KeywordVersion = version;
            }
            return state.Current;
        }

        public bool HasKernel(string name) => File.Kernels.Contains(name);

        public int FindKernel(string name)
        {
            if (!HasKernel(name))
            {
                throw new ArgumentException(
                    $"{this.name} has no kernel '{name}'; it has: {string.Join(", ", File.Kernels)}");
            }
            return File.Kernels.IndexOf(name);
        }

        public bool IsSupported(int kernelIndex)
        {
            try
            {
                Binder(kernelIndex);
                return true;
            }
            catch (KilnException failure) when (failure.Status == Status.Unsupported ||
                failure.Status == Status.OverLimit)
            {
                File.WarnOnce(failure.Message);
                return false;
            }
        }

        public void GetKernelThreadGroupSizes(int kernelIndex, out uint x, out uint y, out uint z)
        {
            IReadOnlyList<int> size = Binder(kernelIndex).Kernel.GroupSize;
            x = (uint)size[0];
            y = (uint)size[1];
            z = (uint)size[2];
        }

        public void Dispatch(int kernelIndex, int threadGroupsX, int threadGroupsY, int threadGroupsZ)
        {
            KernelBinder binder = Binder(kernelIndex);
            if (threadGroupsX < 0 || threadGroupsY < 0 || threadGroupsZ < 0)
            {
                throw new ArgumentException(
                    $"{name}.{binder.Kernel.Name}: {threadGroupsX} x {threadGroupsY} x {threadGroupsZ} groups are " +
                    "negative");
            }
            binder.Check();
            Batch batch = File.Player.Device.Record();
            batch.Dispatch(binder.Kernel, threadGroupsX, threadGroupsY, threadGroupsZ);
            binder.Record(batch);
        }

        public void DispatchIndirect(int kernelIndex, ComputeBuffer argsBuffer, uint argsOffset = 0) =>
            DispatchIndirect(kernelIndex, argsBuffer.Storage, argsOffset);
        public void DispatchIndirect(int kernelIndex, GraphicsBuffer argsBuffer, uint argsOffset = 0) =>
            DispatchIndirect(kernelIndex, argsBuffer.Storage, argsOffset);

        void DispatchIndirect(int kernelIndex, BufferStorage counts, uint offset)
        {
            KernelBinder binder = Binder(kernelIndex);
            binder.Check();
            counts.CheckRange(offset, 3 * sizeof(uint));
            Batch batch = File.Player.Device.Record();
            batch.DispatchIndirect(binder.Kernel, counts.Gpu, offset);
            binder.Record(batch);
        }

        void Bind(int kernelIndex, int nameID, object resource, int mip = 0)
        {
            if (resource == null)
            {
                throw new ArgumentNullException(nameof(resource), $"{name}: the buffer or texture to set is null");
            }
            State(kernelIndex).Bindings[nameID].Bind(resource, mip);
        }

        public void SetFloat(int nameID, float val) => sheet[nameID].Set(val);
        public void SetFloat(string name, float val) => SetFloat(Shader.PropertyToID(name), val);
        public void SetInt(int nameID, int val) => sheet[nameID].Set(val);
        public void SetInt(string name, int val) => SetInt(Shader.PropertyToID(name), val);
        public void SetBool(int nameID, bool val) => sheet[nameID].Set(val ? 1 : 0);
        public void SetBool(string name, bool val) => SetBool(Shader.PropertyToID(name), val);
        public void SetVector(int nameID, Vector4 val) => sheet[nameID].Set(val);
        public void SetVector(string name, Vector4 val) => SetVector(Shader.PropertyToID(name), val);
        public void SetMatrix(int nameID, Matrix4x4 val) => sheet[nameID].Set(val);
        public void SetMatrix(string name, Matrix4x4 val) => SetMatrix(Shader.PropertyToID(name), val);
        public void SetFloats(int nameID, params float[] values) => sheet[nameID].Set<float>(values, true);
        public void SetFloats(string name, params float[] values) => SetFloats(Shader.PropertyToID(name), values);
        public void SetInts(int nameID, params int[] values) => sheet[nameID].Set<int>(values, false);
        public void SetInts(string name, params int[] values) => SetInts(Shader.PropertyToID(name), values);
        public void SetVectorArray(int nameID, Vector4[] values) => sheet[nameID].Set<Vector4>(values, true);
        public void SetVectorArray(string name, Vector4[] values) => SetVectorArray(Shader.PropertyToID(name), values);
        public void SetMatrixArray(int nameID, Matrix4x4[] values) => sheet[nameID].Set<Matrix4x4>(values, true);
        public void SetMatrixArray(string name, Matrix4x4[] values) =>
            SetMatrixArray(Shader.PropertyToID(name), values);
        public void SetBuffer(int kernelIndex, int nameID, ComputeBuffer buffer) =>
            Bind(kernelIndex, nameID, buffer?.Storage);
        public void SetBuffer(int kernelIndex, string name, ComputeBuffer buffer) =>
            SetBuffer(kernelIndex, Shader.PropertyToID(name), buffer);
        public void SetBuffer(int kernelIndex, int nameID, GraphicsBuffer buffer) =>
            Bind(kernelIndex, nameID, buffer?.Storage);
        public void SetBuffer(int kernelIndex, string name, GraphicsBuffer buffer) =>
            SetBuffer(kernelIndex, Shader.PropertyToID(name), buffer);
        public void SetTexture(int kernelIndex, int nameID, Texture texture, int mipLevel = 0) =>
            Bind(kernelIndex, nameID, texture, mipLevel);
        public void SetTexture(int kernelIndex, string name, Texture texture, int mipLevel = 0) =>
            SetTexture(kernelIndex, Shader.PropertyToID(name), texture, mipLevel);
        public void SetConstantBuffer(int nameID, ComputeBuffer buffer, int offset, int size) =>
            sheet[nameID].Bind(buffer?.Storage, 0, offset, size);
        public void SetConstantBuffer(string name, ComputeBuffer buffer, int offset, int size) =>
            SetConstantBuffer(Shader.PropertyToID(name), buffer, offset, size);
        public void SetConstantBuffer(int nameID, GraphicsBuffer buffer, int offset, int size) =>
            sheet[nameID].Bind(buffer?.Storage, 0, offset, size);
        public void SetConstantBuffer(string name, GraphicsBuffer buffer, int offset, int size) =>
            SetConstantBuffer(Shader.PropertyToID(name), buffer, offset, size);

        public void SetTextureFromGlobal(int kernelIndex, int nameID, int globalTextureNameID) =>
            SetTexture(kernelIndex, nameID, Shader.GetGlobalTexture(globalTextureNameID));
        public void SetTextureFromGlobal(int kernelIndex, string name, string globalTextureName) =>
            SetTexture(kernelIndex, name, Shader.GetGlobalTexture(globalTextureName));

        public LocalKeywordSpace keywordSpace => new LocalKeywordSpace(this);

        public string[] shaderKeywords
        {
            get { return keywords.Enabled.ToArray(); }
            set { keywords.Replace(value); }
        }

        public LocalKeyword[] enabledKeywords
        {
            get { return keywords.Enabled.Select(keyword => new LocalKeyword(this, keyword)).ToArray(); }
            set { keywords.Replace(value?.Select(keyword => keyword.name)); }
        }

        public void EnableKeyword(string keyword) => keywords.Set(keyword, true);
        public void DisableKeyword(string keyword) => keywords.Set(keyword, false);
        public bool IsKeywordEnabled(string keyword) => keywords.Enabled.Contains(keyword);
        public void EnableKeyword(in LocalKeyword keyword) => SetKeyword(keyword, true);
        public void DisableKeyword(in LocalKeyword keyword) => SetKeyword(keyword, false);
        public void SetKeyword(in LocalKeyword keyword, bool value) => keywords.Set(keyword.name, value);
        public bool IsKeywordEnabled(in LocalKeyword keyword) => IsKeywordEnabled(keyword.name);
    }
}
