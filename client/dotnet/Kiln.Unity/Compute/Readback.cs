// Readbacks that are under way. They complete in order, at points that do not depend on timing.
using System;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;

namespace Kiln.Unity
{
    sealed class Readback
    {
        readonly JobRun run;

        // Of a texture: its texels as the GPU holds them, which are converted on completion.
        readonly byte[] texels;
        readonly PixelFormat stored, wanted;

        public Readback(BufferStorage buffer, int size, int offset, ArraySegment<byte>? output)
        {
            buffer.CheckRange(offset, size);
            Data = Destination(output, size);
            Extent = new Box(0, 0, 0, size, 1, 1);
            run = Player.Current.Device.Read(buffer.Gpu, offset, Data);
        }

        public Readback(Texture texture, int mip, Box box, PixelFormat format, ArraySegment<byte>? output)
        {
            texture.CheckBox(mip, box);
            int count = box.Count;
            stored = texture.Format.Stored;
            wanted = format;
            Data = Destination(output, checked(count * wanted.Size));
            Extent = box;
            texels = output == null && wanted == stored ? Data.Array : new byte[checked(count * stored.Size)];
            run = Player.Current.Device.Read(texture.Storage.Mip(mip), box, texels);
        }

        public int Frame { get; } = Time.frameCount;
        public ArraySegment<byte> Data { get; }
        public Box Extent { get; }
        public Action<AsyncGPUReadbackRequest> Callback { get; set; }
        public bool IsDone { get; private set; }
        public bool HasFailed => run.HasFailed;

        static ArraySegment<byte> Destination(ArraySegment<byte>? output, int size)
        {
            if (output?.Count < size)
            {
                throw new ArgumentException(
                    $"a NativeArray of {output.Value.Count} bytes cannot take a readback of {size}");
            }
            return new ArraySegment<byte>(output?.Array ?? new byte[size], output?.Offset ?? 0, size);
        }

        public void Complete()
        {
            IsDone = true;
            Player.Current.Device.Wait(run);
            if (texels != null && texels != Data.Array)
            {
                PixelFormat.Convert(stored, texels, wanted, new Span<byte>(Data.Array, Data.Offset, Data.Count));
            }
            Callback?.Invoke(new AsyncGPUReadbackRequest(this));
        }
    }

    sealed class ReadbackQueue
    {
        // With 2, the GPU works on one frame while scripts record the next.
        const int LatencyFrames = 2;

        readonly Queue<Readback> pending = new Queue<Readback>();

        public AsyncGPUReadbackRequest Add(Readback readback, Action<AsyncGPUReadbackRequest> callback)
        {
            readback.Callback = callback;
            pending.Enqueue(readback);
            return new AsyncGPUReadbackRequest(readback);
        }

        public void CompleteDue()
        {
            while (pending.Count > 0 && pending.Peek().Frame + LatencyFrames <= Time.frameCount)
            {
                pending.Dequeue().Complete();
            }
        }

        public void CompleteThrough(Readback last)
        {
            while (!last.IsDone)
            {
                pending.Dequeue().Complete();
            }
        }

        // Requests that the callbacks make stay pending, or a chain of them would never end.
        public void CompleteAll()
        {
            for (int left = pending.Count; left > 0 && pending.Count > 0; left--)
            {
                pending.Dequeue().Complete();
            }
        }
    }
}
