// Unity's two classes of buffer, which differ only in their names. BufferStorage does the work.
using System;
using System.Collections.Generic;
using Kiln.Unity;
using Unity.Collections;

namespace UnityEngine
{
    // Any buffer serves any of these purposes.
    [Flags]
    public enum ComputeBufferType
    {
        Default = 0, Raw = 1, Append = 2, Counter = 4, Constant = 8, Structured = 16, IndirectArguments = 256,
        DrawIndirect = 256,
    }

    public enum ComputeBufferMode
    {
        Immutable, Dynamic, Circular, StreamOut, SubUpdates,
    }

    public sealed class ComputeBuffer : IDisposable
    {
        internal readonly BufferStorage Storage;

        public ComputeBuffer(int count, int stride, ComputeBufferType type = ComputeBufferType.Default,
            ComputeBufferMode usage = ComputeBufferMode.Immutable)
        {
            Storage = new BufferStorage(count, stride);
        }

        public int count => Storage.Count;
        public int stride => Storage.Stride;
        public string name { get; set; }

        public bool IsValid() => Storage.IsValid;
        public void Release() => Storage.Release();
        public void Dispose() => Storage.Release();

        public void SetData(Array data) => Storage.Write(data, 0, 0, data.Length);
        public void SetData(Array data, int managedBufferStartIndex, int computeBufferStartIndex, int count) =>
            Storage.Write(data, managedBufferStartIndex, computeBufferStartIndex, count);
        public void SetData<T>(List<T> data) where T : struct => SetData(data.ToArray());
        public void SetData<T>(
            List<T> data, int managedBufferStartIndex, int computeBufferStartIndex, int count) where T : struct =>
            Storage.Write(data.GetRange(managedBufferStartIndex, count).ToArray(), 0, computeBufferStartIndex, count);
        public void SetData<T>(NativeArray<T> data) where T : struct => Storage.Write(data, 0);
        public void SetData<T>(
            NativeArray<T> data, int nativeBufferStartIndex, int computeBufferStartIndex, int count) where T : struct =>
            Storage.Write(data.GetSubArray(nativeBufferStartIndex, count), computeBufferStartIndex);
        public void GetData(Array data) => Storage.Read(data, 0, 0, data.Length);
        public void GetData(Array data, int managedBufferStartIndex, int computeBufferStartIndex, int count) =>
            Storage.Read(data, managedBufferStartIndex, computeBufferStartIndex, count);
        public void SetCounterValue(uint counterValue) => Storage.SetCounter(counterValue);
        public NativeArray<T> BeginWrite<T>(int computeBufferStartIndex, int count) where T : struct =>
            Storage.BeginWrite<T>(computeBufferStartIndex, count);
        public void EndWrite<T>(int countWritten) where T : struct => Storage.EndWrite<T>(countWritten);

        public static void CopyCount(ComputeBuffer src, ComputeBuffer dst, int dstOffsetBytes) =>
            src.Storage.CopyCounter(dst.Storage, dstOffsetBytes);
    }

    public sealed class GraphicsBuffer : IDisposable
    {
        [Flags]
        public enum Target
        {
            Vertex = 1, Index = 2, CopySource = 4, CopyDestination = 8, Structured = 16, Raw = 32, Append = 64,
            Counter = 128, IndirectArguments = 256, Constant = 512,
        }

        [Flags]
        public enum UsageFlags
        {
            None = 0, LockBufferForWrite = 1,
        }

        public struct IndirectDrawIndexedArgs
        {
            public const int size = 20;
            public uint indexCountPerInstance, instanceCount, startIndex, baseVertexIndex, startInstance;
        }

        internal readonly BufferStorage Storage;

        public GraphicsBuffer(Target target, int count, int stride) : this(target, UsageFlags.None, count, stride)
        {
        }

        public GraphicsBuffer(Target target, UsageFlags usageFlags, int count, int stride)
        {
            Storage = new BufferStorage(count, stride);
            this.target = target;
            this.usageFlags = usageFlags;
        }

        public Target target { get; }
        public UsageFlags usageFlags { get; }
        public int count => Storage.Count;
        public int stride => Storage.Stride;
        public string name { get; set; }

        public bool IsValid() => Storage.IsValid;
        public void Release() => Storage.Release();
        public void Dispose() => Storage.Release();

        public void SetData(Array data) => Storage.Write(data, 0, 0, data.Length);
        public void SetData(Array data, int managedBufferStartIndex, int graphicsBufferStartIndex, int count) =>
            Storage.Write(data, managedBufferStartIndex, graphicsBufferStartIndex, count);
        public void SetData<T>(List<T> data) where T : struct => SetData(data.ToArray());
        public void SetData<T>(
            List<T> data, int managedBufferStartIndex, int graphicsBufferStartIndex, int count) where T : struct =>
            Storage.Write(data.GetRange(managedBufferStartIndex, count).ToArray(), 0, graphicsBufferStartIndex, count);
        public void SetData<T>(NativeArray<T> data) where T : struct => Storage.Write(data, 0);
        public void SetData<T>(NativeArray<T> data, int nativeBufferStartIndex, int graphicsBufferStartIndex,
            int count) where T : struct =>
            Storage.Write(data.GetSubArray(nativeBufferStartIndex, count), graphicsBufferStartIndex);
        public void GetData(Array data) => Storage.Read(data, 0, 0, data.Length);
        public void GetData(Array data, int managedBufferStartIndex, int computeBufferStartIndex, int count) =>
            Storage.Read(data, managedBufferStartIndex, computeBufferStartIndex, count);
        public void SetCounterValue(uint counterValue) => Storage.SetCounter(counterValue);
        public NativeArray<T> LockBufferForWrite<T>(int bufferStartIndex, int count) where T : struct =>
            Storage.BeginWrite<T>(bufferStartIndex, count);
        public void UnlockBufferAfterWrite<T>(int countWritten) where T : struct => Storage.EndWrite<T>(countWritten);

        public static void CopyCount(GraphicsBuffer src, GraphicsBuffer dst, int dstOffsetBytes) =>
            src.Storage.CopyCounter(dst.Storage, dstOffsetBytes);
        public static void CopyCount(GraphicsBuffer src, ComputeBuffer dst, int dstOffsetBytes) =>
            src.Storage.CopyCounter(dst.Storage, dstOffsetBytes);
        public static void CopyCount(ComputeBuffer src, GraphicsBuffer dst, int dstOffsetBytes) =>
            src.Storage.CopyCounter(dst.Storage, dstOffsetBytes);
        public static void CopyCount(ComputeBuffer src, ComputeBuffer dst, int dstOffsetBytes) =>
            src.Storage.CopyCounter(dst.Storage, dstOffsetBytes);
    }
}
