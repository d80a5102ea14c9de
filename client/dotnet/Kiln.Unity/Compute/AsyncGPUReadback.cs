// Unity's calls for reading buffers and textures without waiting.
using System;
using Kiln;
using Kiln.Unity;
using Unity.Collections;
using UnityEngine.Experimental.Rendering;

namespace UnityEngine.Rendering
{
    public static class AsyncGPUReadback
    {
        static ReadbackQueue Queue => Player.Current.Readbacks;

        public static AsyncGPUReadbackRequest Request(
            ComputeBuffer src, Action<AsyncGPUReadbackRequest> callback = null) =>
            Request(src, src.Storage.Size, 0, callback);
        public static AsyncGPUReadbackRequest Request(
            ComputeBuffer src, int size, int offset, Action<AsyncGPUReadbackRequest> callback = null) =>
            Queue.Add(new Readback(src.Storage, size, offset, null), callback);
        public static AsyncGPUReadbackRequest RequestIntoNativeArray<T>(ref NativeArray<T> output, ComputeBuffer src,
            Action<AsyncGPUReadbackRequest> callback = null) where T : struct =>
            RequestIntoNativeArray(ref output, src, src.Storage.Size, 0, callback);
        public static AsyncGPUReadbackRequest RequestIntoNativeArray<T>(ref NativeArray<T> output, ComputeBuffer src,
            int size, int offset, Action<AsyncGPUReadbackRequest> callback = null) where T : struct =>
            Queue.Add(new Readback(src.Storage, size, offset, output.Bytes), callback);

        public static AsyncGPUReadbackRequest Request(
            GraphicsBuffer src, Action<AsyncGPUReadbackRequest> callback = null) =>
            Request(src, src.Storage.Size, 0, callback);
        public static AsyncGPUReadbackRequest Request(
            GraphicsBuffer src, int size, int offset, Action<AsyncGPUReadbackRequest> callback = null) =>
            Queue.Add(new Readback(src.Storage, size, offset, null), callback);
        public static AsyncGPUReadbackRequest RequestIntoNativeArray<T>(ref NativeArray<T> output, GraphicsBuffer src,
            Action<AsyncGPUReadbackRequest> callback = null) where T : struct =>
            RequestIntoNativeArray(ref output, src, src.Storage.Size, 0, callback);
        public static AsyncGPUReadbackRequest RequestIntoNativeArray<T>(ref NativeArray<T> output, GraphicsBuffer src,
            int size, int offset, Action<AsyncGPUReadbackRequest> callback = null) where T : struct =>
            Queue.Add(new Readback(src.Storage, size, offset, output.Bytes), callback);

        public static AsyncGPUReadbackRequest Request(
            Texture src, int mipIndex = 0, Action<AsyncGPUReadbackRequest> callback = null) =>
            Queue.Add(new Readback(src, mipIndex, src.Whole(mipIndex), src.Format, null), callback);
        public static AsyncGPUReadbackRequest Request(Texture src, int mipIndex, int x, int width, int y, int height,
            int z, int depth, Action<AsyncGPUReadbackRequest> callback = null) =>
            Queue.Add(new Readback(src, mipIndex, new Box(x, y, z, width, height, depth), src.Format, null), callback);
        public static AsyncGPUReadbackRequest RequestIntoNativeArray<T>(ref NativeArray<T> output, Texture src,
            int mipIndex = 0, Action<AsyncGPUReadbackRequest> callback = null) where T : struct =>
            Queue.Add(new Readback(src, mipIndex, src.Whole(mipIndex), src.Format, output.Bytes), callback);

        public static AsyncGPUReadbackRequest Request(
            Texture src, int mipIndex, TextureFormat dstFormat, Action<AsyncGPUReadbackRequest> callback = null) =>
            Queue.Add(new Readback(src, mipIndex, src.Whole(mipIndex), PixelFormat.Of(dstFormat), null), callback);
        public static AsyncGPUReadbackRequest Request(Texture src, int mipIndex, int x, int width, int y, int height,
            int z, int depth, TextureFormat dstFormat, Action<AsyncGPUReadbackRequest> callback = null) =>
            Queue.Add(new Readback(src, mipIndex, new Box(x, y, z, width, height, depth), PixelFormat.Of(dstFormat),
                null), callback);
        public static AsyncGPUReadbackRequest RequestIntoNativeArray<T>(ref NativeArray<T> output, Texture src,
            int mipIndex, TextureFormat dstFormat, Action<AsyncGPUReadbackRequest> callback = null) where T : struct =>
            Queue.Add(
                new Readback(src, mipIndex, src.Whole(mipIndex), PixelFormat.Of(dstFormat), output.Bytes), callback);

        public static AsyncGPUReadbackRequest Request(
            Texture src, int mipIndex, GraphicsFormat dstFormat, Action<AsyncGPUReadbackRequest> callback = null) =>
            Queue.Add(new Readback(src, mipIndex, src.Whole(mipIndex), PixelFormat.Of(dstFormat), null), callback);
        public static AsyncGPUReadbackRequest Request(Texture src, int mipIndex, int x, int width, int y, int height,
            int z, int depth, GraphicsFormat dstFormat, Action<AsyncGPUReadbackRequest> callback = null) =>
            Queue.Add(new Readback(src, mipIndex, new Box(x, y, z, width, height, depth), PixelFormat.Of(dstFormat),
                null), callback);
        public static AsyncGPUReadbackRequest RequestIntoNativeArray<T>(ref NativeArray<T> output, Texture src,
            int mipIndex, GraphicsFormat dstFormat, Action<AsyncGPUReadbackRequest> callback = null) where T : struct =>
            Queue.Add(
                new Readback(src, mipIndex, src.Whole(mipIndex), PixelFormat.Of(dstFormat), output.Bytes), callback);

        public static void WaitAllRequests() => Queue.CompleteAll();
    }

    public struct AsyncGPUReadbackRequest
    {
        readonly Readback readback; // null in a request that was never made, which is done, with an error

        internal AsyncGPUReadbackRequest(Readback readback)
        {
            this.readback = readback;
        }

        // A script that asks in a later frame wants the data, so this waits for it.
        public bool done
        {
            get
            {
                if (readback != null && readback.Frame < Time.frameCount)
                {
                    WaitForCompletion();
                }
                return readback?.IsDone ?? true;
            }
        }

        public bool hasError => readback?.HasFailed ?? true;
        public int width => readback.Extent.Width;
        public int height => readback.Extent.Height;
        public int depth => readback.Extent.Depth;
        public int layerCount => readback.Extent.Depth;
        public int layerDataSize => readback.Data.Count / layerCount;

        public void Update() => WaitForCompletion();

        public void WaitForCompletion()
        {
            if (readback != null && !readback.IsDone)
            {
                Player.Current.Readbacks.CompleteThrough(readback);
            }
        }

        public NativeArray<T> GetData<T>(int layer = 0) where T : struct
        {
            if (!done || hasError)
            {
                throw new InvalidOperationException("the readback is not done, or has failed");
            }
            if (layer < 0 || layer >= layerCount)
            {
                throw new ArgumentException($"there is no layer {layer} in a readback of {layerCount}");
            }
            return new NativeArray<T>(readback.Data.Array, readback.Data.Offset + layer * layerDataSize, layerDataSize);
        }
    }
}
