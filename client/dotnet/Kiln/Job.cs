// Describes jobs, and runs them.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Kiln
{
    /// <summary>
    /// Steps that take effect in order. A job can be run any number of times. A mistake in a step is
    /// thrown when the job is prepared or run, and then none of it runs. Offsets are in bytes.
    /// </summary>
    public sealed class Job : ConnectionObject
    {
        /// <summary>As the size of a range: all that follows its offset.</summary>
        public const long Rest = -1;

        const int Threads = 0, Groups = 1;

        readonly List<GCHandle> pinned = new List<GCHandle>();
        readonly List<Receiver> receivers = new List<Receiver>();

        internal Job(Connection connection) : base(connection, Create(connection))
        {
        }

        static IntPtr Create(Connection connection)
        {
            lock (connection.Gate)
            {
                return Native.kiln_job_create(connection.Handle);
            }
        }

        /// <summary>Writes what the array holds each time that the job is run.</summary>
        public Step Write<T>(GpuBuffer to, T[] data, long offset = 0) where T : struct
        {
            long size = (long)data.Length * Elements<T>.Size;
            lock (Connection.Gate)
            {
                pinned.Add(GCHandle.Alloc(data, GCHandleType.Pinned));
                return Write(to, offset, size, pinned[pinned.Count - 1].AddrOfPinnedObject());
            }
        }

        internal Step Write(GpuBuffer to, long offset, long size, IntPtr data)
        {
            lock (Connection.Gate)
            {
                return new Step(this, Native.kiln_job_write(Handle, to.Handle, offset, (IntPtr)size, data));
            }
        }

        /// <summary>Fills the array before each run completes.</summary>
        public void Read<T>(GpuBuffer from, T[] data, long offset = 0) where T : struct
        {
            if (data.Length == 0)
            {
                return;
            }
            lock (Connection.Gate)
            {
                Receive(from, offset, (long)data.Length * Elements<T>.Size);
                receivers.Add(bytes => bytes.CopyTo(MemoryMarshal.AsBytes(new Span<T>(data))));
            }
        }

        // Adds a read, which is not empty. Each run brings a receiver for it.
        internal Step Receive(GpuBuffer from, long offset, long size)
        {
            lock (Connection.Gate)
            {
                return new Step(this, Native.kiln_job_receive(Handle, from.Handle, offset, size, JobRun.OnData));
            }
        }

        /// <summary>Repeats four bytes over a range.</summary>
        public Step Fill(GpuBuffer to, uint value, long offset = 0, long size = Rest) =>
            Builtin("fill").Bind("to", to, offset, size).Set("value", value);

        public Step Copy(GpuBuffer from, GpuBuffer to, long fromOffset = 0, long toOffset = 0, long size = Rest)
        {
            return Builtin("copy").Bind("from", from, fromOffset, size).Bind("to", to, toOffset, size);
        }

        /// <summary>Runs a kernel on this many threads, rounded up to whole groups.</summary>
        public Step Dispatch(Kernel kernel, int x, int y = 1, int z = 1) => Dispatch(kernel, Threads, x, y, z);

        public Step DispatchGroups(Kernel kernel, int x, int y = 1, int z = 1) => Dispatch(kernel, Groups, x, y, z);

        Step Dispatch(Kernel kernel, int unit, int x, int y, int z)
        {
            if (x < 0 || y < 0 || z < 0)
            {
                throw new ArgumentOutOfRangeException(null, $"a dispatch of {x} x {y} x {z} is negative");
            }
            lock (Connection.Gate)
            {
                return new Step(this, Native.kiln_job_dispatch(Handle, kernel.Handle, unit, (uint)x, (uint)y, (uint)z));
            }
        }

        /// <summary>Runs a kernel on as many groups as three uints on the GPU say.</summary>
        public Step DispatchIndirect(Kernel kernel, GpuBuffer counts, long offset = 0)
        {
            lock (Connection.Gate)
            {
                return new Step(this, Native.kiln_job_dispatch_indirect(Handle, kernel.Handle, counts.Handle, offset));
            }
        }

        /// <summary>Runs one of the daemon's own operations, such as "sort" or "depth".</summary>
        public Step Builtin(string name)
        {
            lock (Connection.Gate)
            {
                return new Step(this, Native.kiln_job_builtin(Handle, name));
            }
        }

        /// <summary>Makes it run apart from other jobs, so that its GPU time is its own.</summary>
        public void Time()
        {
            lock (Connection.Gate)
            {
                Native.kiln_job_time(Handle);
            }
        }

        /// <summary>
        /// Has the daemon keep the job, so that a run sends only the arguments that have changed. No
        /// step or argument can be added afterwards.
        /// </summary>
        public void Prepare()
        {
            lock (Connection.Gate)
            {
                Connection.Check(Native.kiln_job_prepare(Handle));
            }
        }

        /// <summary>Runs the job, and waits for that.</summary>
        public JobResult Run()
        {
            var run = new JobRun(receivers);
            lock (Connection.Gate)
            {
                Connection.Runs.Submit(this, run);
                Connection.Runs.Wait(run);
            }
            return run.GetResult();
        }

        /// <summary>Sends one run of the job as it is now. The job may then be changed or disposed.</summary>
        public Task<JobResult> RunAsync()
        {
            var source = new TaskCompletionSource<JobResult>(TaskCreationOptions.RunContinuationsAsynchronously);
            var run = new JobRun(receivers, source);
            lock (Connection.Gate)
            {
                Connection.Runs.Submit(this, run);
                Connection.Runs.CompleteInBackground();
            }
            return source.Task;
        }

        internal override void Destroy(IntPtr live) => Native.kiln_job_destroy(live);

        public override void Dispose()
        {
            lock (Connection.Gate)
            {
                base.Dispose();
                pinned.ForEach(pin => pin.Free());
                pinned.Clear();
            }
        }
    }
}
