// A list of calls to make later, any number of times. Values are copied when they are recorded.
using System;
using System.Collections.Generic;
using Kiln.Unity;
using Unity.Collections;

namespace UnityEngine.Rendering
{
    public class CommandBuffer : IDisposable
    {
        readonly List<Action> commands = new List<Action>();
        readonly Dictionary<int, RenderTexture> temporaries = new Dictionary<int, RenderTexture>();

        public string name { get; set; } = "Unnamed command buffer";

        void Add(Action command) => commands.Add(command);

        void Add<T>(T values, Action<T> command) where T : ICloneable
        {
            var copy = (T)values.Clone();
            commands.Add(() => command(copy));
        }

        internal void Execute()
        {
            RenderTexture active = RenderTexture.active;
            try
            {
                commands.ForEach(command => command());
            }
            finally
            {
                new List<int>(temporaries.Keys).ForEach(FreeTemporary);
                RenderTexture.active = active;
            }
        }

        public void Clear() => commands.Clear();
        public void Release() => Clear();
        public void Dispose() => Clear();

        // These label commands for Unity's profiler, which is not here.
        public void BeginSample(string name) { }
        public void EndSample(string name) { }

        public void DispatchCompute(
            ComputeShader computeShader, int kernelIndex, int threadGroupsX, int threadGroupsY, int threadGroupsZ) =>
            Add(() => computeShader.Dispatch(kernelIndex, threadGroupsX, threadGroupsY, threadGroupsZ));

        public void SetComputeFloatParam(ComputeShader computeShader, int nameID, float val) =>
            Add(() => computeShader.SetFloat(nameID, val));
        public void SetComputeFloatParam(ComputeShader computeShader, string name, float val) =>
            SetComputeFloatParam(computeShader, Shader.PropertyToID(name), val);
        public void SetComputeIntParam(ComputeShader computeShader, int nameID, int val) =>
            Add(() => computeShader.SetInt(nameID, val));
        public void SetComputeIntParam(ComputeShader computeShader, string name, int val) =>
            SetComputeIntParam(computeShader, Shader.PropertyToID(name), val);
        public void SetComputeVectorParam(ComputeShader computeShader, int nameID, Vector4 val) =>
            Add(() => computeShader.SetVector(nameID, val));
        public void SetComputeVectorParam(ComputeShader computeShader, string name, Vector4 val) =>
            SetComputeVectorParam(computeShader, Shader.PropertyToID(name), val);
        public void SetComputeMatrixParam(ComputeShader computeShader, int nameID, Matrix4x4 val) =>
            Add(() => computeShader.SetMatrix(nameID, val));
        public void SetComputeMatrixParam(ComputeShader computeShader, string name, Matrix4x4 val) =>
            SetComputeMatrixParam(computeShader, Shader.PropertyToID(name), val);
        public void SetComputeFloatParams(ComputeShader computeShader, int nameID, params float[] values) =>
            Add(values, copy => computeShader.SetFloats(nameID, copy));
        public void SetComputeFloatParams(ComputeShader computeShader, string name, params float[] values) =>
            SetComputeFloatParams(computeShader, Shader.PropertyToID(name), values);
        public void SetComputeIntParams(ComputeShader computeShader, int nameID, params int[] values) =>
            Add(values, copy => computeShader.SetInts(nameID, copy));
        public void SetComputeIntParams(ComputeShader computeShader, string name, params int[] values) =>
            SetComputeIntParams(computeShader, Shader.PropertyToID(name), values);
        public void SetComputeVectorArrayParam(ComputeShader computeShader, int nameID, Vector4[] values) =>
            Add(values, copy => computeShader.SetVectorArray(nameID, copy));
        public void SetComputeVectorArrayParam(ComputeShader computeShader, string name, Vector4[] values) =>
            SetComputeVectorArrayParam(computeShader, Shader.PropertyToID(name), values);
        public void SetComputeMatrixArrayParam(ComputeShader computeShader, int nameID, Matrix4x4[] values) =>
            Add(values, copy => computeShader.SetMatrixArray(nameID, copy));
        public void SetComputeMatrixArrayParam(ComputeShader computeShader, string name, Matrix4x4[] values) =>
            SetComputeMatrixArrayParam(computeShader, Shader.PropertyToID(name), values);
        public void SetComputeTextureParam(
            ComputeShader computeShader, int kernelIndex, int nameID, RenderTargetIdentifier rt, int mipLevel = 0) =>
            Add(() => computeShader.SetTexture(kernelIndex, nameID, rt.Resolve(), mipLevel));
        public void SetComputeTextureParam(
            ComputeShader computeShader, int kernelIndex, string name, RenderTargetIdentifier rt, int mipLevel = 0) =>
            SetComputeTextureParam(computeShader, kernelIndex, Shader.PropertyToID(name), rt, mipLevel);
        public void SetComputeBufferParam(
            ComputeShader computeShader, int kernelIndex, int nameID, ComputeBuffer buffer) =>
            Add(() => computeShader.SetBuffer(kernelIndex, nameID, buffer));
        public void SetComputeBufferParam(
            ComputeShader computeShader, int kernelIndex, string name, ComputeBuffer buffer) =>
            SetComputeBufferParam(computeShader, kernelIndex, Shader.PropertyToID(name), buffer);
        public void SetComputeConstantBufferParam(
            ComputeShader computeShader, int nameID, ComputeBuffer buffer, int offset, int size) =>
            Add(() => computeShader.SetConstantBuffer(nameID, buffer, offset, size));
        public void SetComputeConstantBufferParam(
            ComputeShader computeShader, string name, ComputeBuffer buffer, int offset, int size) =>
            SetComputeConstantBufferParam(computeShader, Shader.PropertyToID(name), buffer, offset, size);
        public void SetComputeBufferParam(
            ComputeShader computeShader, int kernelIndex, int nameID, GraphicsBuffer buffer) =>
            Add(() => computeShader.SetBuffer(kernelIndex, nameID, buffer));
        public void SetComputeBufferParam(
            ComputeShader computeShader, int kernelIndex, string name, GraphicsBuffer buffer) =>
            SetComputeBufferParam(computeShader, kernelIndex, Shader.PropertyToID(name), buffer);
        public void SetComputeConstantBufferParam(
            ComputeShader computeShader, int nameID, GraphicsBuffer buffer, int offset, int size) =>
            Add(() => computeShader.SetConstantBuffer(nameID, buffer, offset, size));
        public void SetComputeConstantBufferParam(
            ComputeShader computeShader, string name, GraphicsBuffer buffer, int offset, int size) =>
            SetComputeConstantBufferParam(computeShader, Shader.PropertyToID(name), buffer, offset, size);

        public void SetGlobalFloat(int nameID, float value) => Add(() => Shader.SetGlobalFloat(nameID, value));
        public void SetGlobalFloat(string name, float value) => SetGlobalFloat(Shader.PropertyToID(name), value);
        public void SetGlobalInt(int nameID, int value) => Add(() => Shader.SetGlobalInt(nameID, value));
        public void SetGlobalInt(string name, int value) => SetGlobalInt(Shader.PropertyToID(name), value);
        public void SetGlobalInteger(int nameID, int value) => Add(() => Shader.SetGlobalInteger(nameID, value));
        public void SetGlobalInteger(string name, int value) => SetGlobalInteger(Shader.PropertyToID(name), value);
        public void SetGlobalVector(int nameID, Vector4 value) => Add(() => Shader.SetGlobalVector(nameID, value));
        public void SetGlobalVector(string name, Vector4 value) => SetGlobalVector(Shader.PropertyToID(name), value);
        public void SetGlobalColor(int nameID, Color value) => Add(() => Shader.SetGlobalColor(nameID, value));
        public void SetGlobalColor(string name, Color value) => SetGlobalColor(Shader.PropertyToID(name), value);
        public void SetGlobalMatrix(int nameID, Matrix4x4 value) => Add(() => Shader.SetGlobalMatrix(nameID, value));
        public void SetGlobalMatrix(string name, Matrix4x4 value) => SetGlobalMatrix(Shader.PropertyToID(name), value);
        public void SetGlobalBuffer(int nameID, ComputeBuffer value) =>
            Add(() => Shader.SetGlobalBuffer(nameID, value));
        public void SetGlobalBuffer(string name, ComputeBuffer value) =>
            SetGlobalBuffer(Shader.PropertyToID(name), value);
        public void SetGlobalBuffer(int nameID, GraphicsBuffer value) =>
            Add(() => Shader.SetGlobalBuffer(nameID, value));
        public void SetGlobalBuffer(string name, GraphicsBuffer value) =>
            SetGlobalBuffer(Shader.PropertyToID(name), value);
        public void SetGlobalTexture(int nameID, RenderTargetIdentifier value) =>
            Add(() => Shader.SetGlobalTexture(nameID, value.Resolve()));
        public void SetGlobalTexture(string name, RenderTargetIdentifier value) =>
            SetGlobalTexture(Shader.PropertyToID(name), value);

        public void EnableShaderKeyword(string keyword) => Add(() => Shader.EnableKeyword(keyword));
        public void DisableShaderKeyword(string keyword) => Add(() => Shader.DisableKeyword(keyword));
        public void EnableKeyword(GlobalKeyword keyword) => EnableShaderKeyword(keyword.name);
        public void DisableKeyword(GlobalKeyword keyword) => DisableShaderKeyword(keyword.name);
        public void EnableKeyword(ComputeShader computeShader, LocalKeyword keyword) =>
            SetKeyword(computeShader, keyword, true);
        public void DisableKeyword(ComputeShader computeShader, LocalKeyword keyword) =>
            SetKeyword(computeShader, keyword, false);
        public void SetKeyword(ComputeShader computeShader, LocalKeyword keyword, bool value) =>
            Add(() => computeShader.SetKeyword(keyword, value));

        public void DispatchCompute(
            ComputeShader computeShader, int kernelIndex, ComputeBuffer indirectBuffer, uint argsOffset) =>
            Add(() => computeShader.DispatchIndirect(kernelIndex, indirectBuffer, argsOffset));
        public void SetBufferData(ComputeBuffer buffer, Array data) => Add(data, copy => buffer.SetData(copy));
        public void SetBufferData<T>(ComputeBuffer buffer, List<T> data) where T : struct =>
            SetBufferData(buffer, data.ToArray());
        public void SetBufferData<T>(ComputeBuffer buffer, NativeArray<T> data) where T : struct =>
            SetBufferData(buffer, data.ToArray());
        public void SetBufferData(
            ComputeBuffer buffer, Array data, int managedBufferStartIndex, int graphicsBufferStartIndex, int count) =>
            Add(data, copy => buffer.SetData(copy, managedBufferStartIndex, graphicsBufferStartIndex, count));
        public void SetBufferCounterValue(ComputeBuffer buffer, uint counterValue) =>
            Add(() => buffer.SetCounterValue(counterValue));
        public void CopyCounterValue(ComputeBuffer src, ComputeBuffer dst, uint dstOffsetBytes) =>
            Add(() => ComputeBuffer.CopyCount(src, dst, (int)dstOffsetBytes));
        public void RequestAsyncReadback(ComputeBuffer src, Action<AsyncGPUReadbackRequest> callback) =>
            Add(() => AsyncGPUReadback.Request(src, callback));
        public void RequestAsyncReadback(
            ComputeBuffer src, int size, int offset, Action<AsyncGPUReadbackRequest> callback) =>
            Add(() => AsyncGPUReadback.Request(src, size, offset, callback));

        public void DispatchCompute(
            ComputeShader computeShader, int kernelIndex, GraphicsBuffer indirectBuffer, uint argsOffset) =>
            Add(() => computeShader.DispatchIndirect(kernelIndex, indirectBuffer, argsOffset));
        public void SetBufferData(GraphicsBuffer buffer, Array data) => Add(data, copy => buffer.SetData(copy));
        public void SetBufferData<T>(GraphicsBuffer buffer, List<T> data) where T : struct =>
            SetBufferData(buffer, data.ToArray());
        public void SetBufferData<T>(GraphicsBuffer buffer, NativeArray<T> data) where T : struct =>
            SetBufferData(buffer, data.ToArray());
        public void SetBufferData(
            GraphicsBuffer buffer, Array data, int managedBufferStartIndex, int graphicsBufferStartIndex, int count) =>
            Add(data, copy => buffer.SetData(copy, managedBufferStartIndex, graphicsBufferStartIndex, count));
        public void SetBufferCounterValue(GraphicsBuffer buffer, uint counterValue) =>
            Add(() => buffer.SetCounterValue(counterValue));
        public void CopyCounterValue(GraphicsBuffer src, GraphicsBuffer dst, uint dstOffsetBytes) =>
            Add(() => GraphicsBuffer.CopyCount(src, dst, (int)dstOffsetBytes));
        public void RequestAsyncReadback(GraphicsBuffer src, Action<AsyncGPUReadbackRequest> callback) =>
            Add(() => AsyncGPUReadback.Request(src, callback));
        public void RequestAsyncReadback(
            GraphicsBuffer src, int size, int offset, Action<AsyncGPUReadbackRequest> callback) =>
            Add(() => AsyncGPUReadback.Request(src, size, offset, callback));

        public void CopyBuffer(GraphicsBuffer source, GraphicsBuffer dest) =>
            Add(() => Graphics.CopyBuffer(source, dest));
        public void RequestAsyncReadback(Texture src, Action<AsyncGPUReadbackRequest> callback) =>
            RequestAsyncReadback(src, 0, callback);
        public void RequestAsyncReadback(Texture src, int mipIndex, Action<AsyncGPUReadbackRequest> callback) =>
            Add(() => AsyncGPUReadback.Request(src, mipIndex, callback));
        public void RequestAsyncReadback(
            Texture src, int mipIndex, TextureFormat dstFormat, Action<AsyncGPUReadbackRequest> callback) =>
            Add(() => AsyncGPUReadback.Request(src, mipIndex, dstFormat, callback));
        public void WaitAllAsyncReadbackRequests() => Add(AsyncGPUReadback.WaitAllRequests);

        public void Blit(RenderTargetIdentifier source, RenderTargetIdentifier dest) =>
            Blit(source, dest, Vector2.one, Vector2.zero);
        public void Blit(RenderTargetIdentifier source, RenderTargetIdentifier dest, Vector2 scale, Vector2 offset) =>
            Add(() => Graphics.Blit(source.Resolve(), (RenderTexture)dest.Resolve(), scale, offset));
        public void CopyTexture(RenderTargetIdentifier src, RenderTargetIdentifier dst) =>
            Add(() => Graphics.CopyTexture(src.Resolve(), dst.Resolve()));
        public void CopyTexture(RenderTargetIdentifier src, int srcElement, int srcMip, RenderTargetIdentifier dst,
            int dstElement, int dstMip) =>
            Add(() => Graphics.CopyTexture(src.Resolve(), srcElement, srcMip, dst.Resolve(), dstElement, dstMip));
        public void GenerateMips(RenderTargetIdentifier rt) => Add(() => ((RenderTexture)rt.Resolve()).GenerateMips());
        public void SetRenderTarget(RenderTargetIdentifier rt) =>
            Add(() => RenderTexture.active = (RenderTexture)rt.Resolve());
        public void ClearRenderTarget(bool clearDepth, bool clearColor, Color backgroundColor) =>
            Add(() => GL.Clear(clearDepth, clearColor, backgroundColor));

        // These draw, so they throw when the buffer is executed, unless the player skips drawing.
        public void Blit(RenderTargetIdentifier source, RenderTargetIdentifier dest, Material mat, int pass = -1) =>
            Add(() => Player.Current.Draw());
        public void DrawMeshInstancedIndirect(Mesh mesh, int submeshIndex, Material material, int shaderPass,
            ComputeBuffer bufferWithArgs, int argsOffset = 0, MaterialPropertyBlock properties = null) =>
            Add(() => Player.Current.Draw());

        public void GetTemporaryRT(int nameID, int width, int height, int depthBuffer = 0,
            FilterMode filter = FilterMode.Point, RenderTextureFormat format = RenderTextureFormat.Default,
            RenderTextureReadWrite readWrite = RenderTextureReadWrite.Default, int antiAliasing = 1,
            bool enableRandomWrite = false)
        {
            GetTemporaryRT(nameID,
                new RenderTextureDescriptor(width, height, format, depthBuffer)
                {
                    msaaSamples = antiAliasing,
                    enableRandomWrite = enableRandomWrite
                }, filter);
        }

        // The texture is a global one, until it is released or the buffer has been executed.
        public void GetTemporaryRT(int nameID, RenderTextureDescriptor desc, FilterMode filter = FilterMode.Point)
        {
            Add(() =>
            {
                FreeTemporary(nameID);
                temporaries[nameID] = RenderTexture.GetTemporary(desc);
                temporaries[nameID].filterMode = filter;
                Shader.SetGlobalTexture(nameID, temporaries[nameID]);
            });
        }

        public void ReleaseTemporaryRT(int nameID) => Add(() => FreeTemporary(nameID));

        void FreeTemporary(int nameID)
        {
            if (temporaries.Remove(nameID, out RenderTexture texture))
            {
                RenderTexture.ReleaseTemporary(texture);
            }
        }
    }

    // A texture, or the name of a global one.
    public struct RenderTargetIdentifier
    {
        readonly Texture texture;
        readonly int nameID;

        public RenderTargetIdentifier(Texture tex) : this()
        {
            texture = tex;
        }

        public RenderTargetIdentifier(int nameID) : this()
        {
            this.nameID = nameID;
        }

        public RenderTargetIdentifier(string name) : this(Shader.PropertyToID(name))
        {
        }

        public static implicit operator RenderTargetIdentifier(Texture tex) => new RenderTargetIdentifier(tex);
        public static implicit operator RenderTargetIdentifier(int nameID) => new RenderTargetIdentifier(nameID);
        public static implicit operator RenderTargetIdentifier(string name) => new RenderTargetIdentifier(name);

        internal Texture Resolve() => texture ?? Shader.GetGlobalTexture(nameID);
    }
}
