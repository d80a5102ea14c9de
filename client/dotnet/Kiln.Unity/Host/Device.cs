// The GPU as scripts see it: commands take effect in order, and nothing waits until data is read.
// Commands gather in a batch, which is sent as one job at the end of a frame or before a wait.
using System;
using System.Collections.Generic;
using UnityEngine;

namespace Kiln.Unity
{
    sealed unsafe class Device : IDisposable
    {
        // A batch is sent early when it reaches one of these, which keeps it within a job's limits.
        const int MostSteps = 4096;
        const int MostWords = 1 << 20;
        public const int LargestTransfer = 64 << 20;

        readonly JobCache cache;
        readonly Queue<JobRun> submitted = new Queue<JobRun>();
        readonly List<GpuBuffer> released = new List<GpuBuffer>(); // the batch may still use them
        readonly HashSet<string> notes = new HashSet<string>(); // the sanitizer's, already shown
        long releasedSize;
        GpuBuffer scratch;
        Batch batch = new Batch();
        List<Receiver> receivers = new List<Receiver>();
        JobRun run; // the batch's, to be submitted

        public Device(ConnectOptions options)
        {
            Connection = new Connection(options);
            cache = new JobCache(Connection);
            run = new JobRun(receivers);
        }

        public Connection Connection { get; }

        // Gives the batch in which to record the next step.
        public Batch Record()
        {
            if (batch.StepCount >= MostSteps || batch.WordCount >= MostWords || batch.TransferSize >= LargestTransfer)
            {
                Flush();
            }
            return batch;
        }

        // Gives the connection on which to make a buffer, once released ones have given their memory.
        public Connection Allocate()
        {
            if (releasedSize >= LargestTransfer)
            {
                Flush();
            }
            return Connection;
        }

        public void Release(GpuBuffer buffer)
        {
            if (buffer == null || !Connection.IsOpen)
            {
                return;
            }
            released.Add(buffer);
            releasedSize += buffer.Size;
            if (batch.StepCount == 0)
            {
                FreeReleased();
            }
        }

        void FreeReleased()
        {
            foreach (GpuBuffer buffer in released)
            {
                cache.Forget(buffer);
                buffer.Dispose();
            }
            released.Clear();
            releasedSize = 0;
        }

        public void Write(GpuBuffer to, long offset, IntPtr data, long size)
        {
            if (size > LargestTransfer)
            {
                Flush();
                to.Write(data, offset, size);
            }
            else if (size > 0)
            {
                Record().Write(to, offset, data, (int)size);
            }
        }

        // Reads into pinned memory, and waits for that.
        public void Read(GpuBuffer from, long offset, IntPtr data, long size)
        {
            if (size > LargestTransfer)
            {
                Finish();
                from.Read(data, offset, size);
            }
            else if (size > 0)
            {
                Record().Read(from, offset, size, size);
                receivers.Add(bytes => bytes.CopyTo(new Span<byte>((void*)data, bytes.Length)));
                Finish();
            }
        }

        // Records a read of a range into part of an array, and returns the run that will fill it.
        public JobRun Read(GpuBuffer from, long offset, ArraySegment<byte> data)
        {
            for (int done = 0; done < data.Count; done += Math.Min(data.Count - done, LargestTransfer))
            {
                int size = Math.Min(data.Count - done, LargestTransfer);
                Record().Read(from, offset + done, size, size);
                Receive(data.Array, data.Offset + done);
            }
            return run;
        }

        // Records a read of a box, in as many slices or rows at a time as a batch takes.
        public JobRun Read(GpuBuffer texture, Box box, byte[] data)
        {
            int rowSize = data.Length / (box.Height * box.Depth);
            int rows = Math.Min(box.Height, LargestTransfer / rowSize);
            int slices = Math.Max(1, LargestTransfer / rowSize / box.Height);
            for (int z = 0; z < box.Depth; z += slices)
            {
                for (int y = 0; y < box.Height; y += rows)
                {
                    var part = new Box(box.X, box.Y + y, box.Z + z, box.Width, Math.Min(rows, box.Height - y),
                        Math.Min(slices, box.Depth - z));
                    Record().Read(texture, 0, Job.Rest, rowSize * part.Height * part.Depth);
                    batch.Bind("from", texture, part);
                    Receive(data, (z * box.Height + y) * rowSize);
                }
            }
            return run;
        }

        void Receive(byte[] data,
            int offset) => receivers.Add(bytes => bytes.CopyTo(new Span<byte>(data, offset, bytes.Length)));

        // Copies bits between boxes of one size. The daemon's own copy needs equal formats and two
        // textures, so others go through a buffer.
        public void Copy(GpuBuffer from, Box fromBox, GpuBuffer to, Box toBox)
        {
            bool isDirect = from.Format == to.Format && from.Kind == to.Kind && from != to;
            long size = from.Size / from.Width / from.Height / from.Depth * fromBox.Count;
            GpuBuffer between = isDirect ? null : Scratch(size);
            Record().Builtin("copy");
            batch.Bind("from", from, fromBox);
            if (!isDirect)
            {
                batch.Bind("to", between, 0, size);
                batch.Builtin("copy");
                batch.Bind("from", between, 0, size);
            }
            batch.Bind("to", to, toBox);
        }

        GpuBuffer Scratch(long size)
        {
            if (scratch == null || scratch.Size < size)
            {
                Release(scratch);
                scratch = Allocate().CreateBuffer(size);
            }
            return scratch;
        }

        // Sends the batch without waiting for it, and throws if an earlier one has failed.
        public void Flush()
        {
            lock (Connection.Gate)
            {
                if (submitted.Count > 0)
                {
                    Connection.Runs.Poll();
                }
                Submit();
                Retire();
            }
        }

        // Waits for a run, or for all if it is the batch's, and throws if one has failed.
        public void Wait(JobRun awaited)
        {
            lock (Connection.Gate)
            {
                JobRun last = run;
                if (awaited == last)
                {
                    Submit();
                }
                foreach (JobRun earlier in submitted)
                {
                    if (awaited.IsDone && awaited != last)
                    {
                        break;
                    }
                    Connection.Runs.Wait(earlier);
                }
                Retire();
            }
        }

        public void Finish() => Wait(run);

        void Submit()
        {
            if (batch.StepCount == 0)
            {
                return;
            }
            try
            {
                batch = cache.Submit(batch, run) ? new Batch() : batch;
            }
            catch (KilnException failure)
            {
                run.Fail(failure);
            }
            finally
            {
                submitted.Enqueue(run);
                receivers = new List<Receiver>();
                run = new JobRun(receivers);
                batch.Clear();
                FreeReleased();
            }
        }

        void Retire()
        {
            while (submitted.Count > 0 && submitted.Peek().IsDone)
            {
                JobRun done = submitted.Dequeue();
                if (done.Result != null)
                {
                    Print(done.Result);
                }
                done.GetResult();
            }
        }

        void Print(JobResult result)
        {
            if (result.Printed != "")
            {
                Console.Error.Write(result.Printed);
            }
            if (result.DroppedPrints > 0)
            {
                Debug.LogWarning($"printf's buffer was full, and {result.DroppedPrints} calls were dropped");
            }
            foreach (string note in result.Notes)
            {
                if (notes.Add(note))
                {
                    Debug.LogWarning(note);
                }
            }
        }

        public void Dispose()
        {
            cache.Dispose();
            Connection.Dispose();
        }
    }
}
