// Submits batches. Most frames repeat an earlier one's commands with other values, so a batch whose
// shape comes up again becomes a prepared job, and from then on only its changed values are sent.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Kiln.Unity
{
    sealed unsafe class JobCache : IDisposable
    {
        // More shapes suit frames with many readbacks. Each costs a comparison for a batch that is new.
        const int MostShapes = 16;

        // A batch that carries more than this spends its time on the bytes, and is not worth keeping.
        const int MostWords = 1 << 18;

        sealed class Shape : IDisposable
        {
            public Batch Batch;
            public Job Job; // null until the shape is seen a second time
            public Batch.Argument[] Arguments;
            public GCHandle Pin;

            public void Dispose()
            {
                Job?.Dispose();
                if (Pin.IsAllocated)
                {
                    Pin.Free();
                }
            }
        }

        readonly Connection connection;
        readonly List<Shape> shapes = new List<Shape>(); // the most recently used is first

        public JobCache(Connection connection)
        {
            this.connection = connection;
        }

        // Submits the batch, and returns whether the cache has kept it. The caller holds the gate.
        public bool Submit(Batch batch, JobRun run)
        {
            Shape shape = Take(batch);
            if (shape == null)
            {
                using (Job job = connection.CreateJob())
                {
                    fixed (uint* words = batch.Words)
                    {
                        batch.Build(job, words);
                        connection.Runs.Submit(job, run);
                    }
                }
                return batch.Words.Length <= MostWords && Keep(new Shape { Batch = batch });
            }
            try
            {
                if (shape.Job == null)
                {
                    Prepare(shape);
                }
                Update(shape, batch);
                connection.Runs.Submit(shape.Job, run);
            }
            catch
            {
                shape.Dispose();
                throw;
            }
            Keep(shape);
            return false;
        }

        Shape Take(Batch batch)
        {
            for (int i = 0; i < shapes.Count; i++)
            {
                Shape shape = shapes[i];
                if (shape.Batch.HasShapeOf(batch))
                {
                    shapes.RemoveAt(i);
                    return shape;
                }
            }
            return null;
        }

        bool Keep(Shape shape)
        {
            shapes.Insert(0, shape);
            if (shapes.Count > MostShapes)
            {
                shapes[MostShapes].Dispose();
                shapes.RemoveAt(MostShapes);
            }
            return true;
        }

        void Prepare(Shape shape)
        {
            var arguments = new List<Batch.Argument>();
            shape.Pin = GCHandle.Alloc(shape.Batch.Words, GCHandleType.Pinned);
            shape.Job = connection.CreateJob();
            shape.Batch.Build(shape.Job, (uint*)shape.Pin.AddrOfPinnedObject(), arguments);
            shape.Arguments = arguments.ToArray();
            shape.Job.Prepare();
        }

        // Gives the prepared job the values of `batch`, and the bytes that it writes.
        static void Update(Shape shape, Batch batch)
        {
            fixed (uint* before = shape.Batch.Words, now = batch.Words)
            {
                foreach (Batch.Argument argument in shape.Arguments)
                {
                    int at = argument.At, end = at + argument.Words;
                    while (at < end && before[at] == now[at])
                    {
                        at++;
                    }
                    if (at < end)
                    {
                        Native.kiln_argument_set(
                            argument.Handle, argument.Type, (byte*)(now + argument.At), (IntPtr)argument.Count);
                    }
                }
            }
            Array.Copy(batch.Words, shape.Batch.Words, batch.WordCount);
        }

        // A prepared job keeps its buffers' memory, so it must go when one of them is released.
        public void Forget(GpuBuffer buffer)
        {
            foreach (Shape shape in shapes.FindAll(each => each.Batch.Uses(buffer)))
            {
                shape.Dispose();
                shapes.Remove(shape);
            }
        }

        public void Dispose() => shapes.ForEach(shape => shape.Dispose());
    }
}
