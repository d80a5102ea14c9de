// Submits a connection's runs and drives them to completion, on the caller's thread or, for tasks,
// on a background thread. Every method but the thread's own is called with the connection's gate.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;

namespace Kiln
{
    sealed class RunQueue
    {
        const int Forever = -1;

        // The background thread sleeps in poll for at most this long. Another thread's call may take
        // the reply that it waits for, or leave bytes unsent, and neither wakes it.
        const int PollMs = 5;

        // The background thread ends after this long with nothing to do.
        const int IdleMs = 1000;

        readonly Connection connection;
        readonly Queue<JobRun> pending = new Queue<JobRun>();
        bool hasThread;

        public RunQueue(Connection connection)
        {
            this.connection = connection;
        }

        public void Submit(Job job, JobRun run)
        {
            IntPtr native = job.Handle;
            GCHandle handle = GCHandle.Alloc(run);
            Status status;
            while ((status = Native.kiln_job_submit(native, JobRun.OnDone, (IntPtr)handle)) == Status.Busy)
            {
                Native.kiln_dispatch(connection.Handle, Forever);
            }
            if (status != Status.Ok)
            {
                handle.Free();
                connection.Check(status);
            }
            Prune();
            pending.Enqueue(run);
            Native.kiln_flush(connection.Handle);
        }

        // If the connection ends, libkiln fails every pending run, so these ignore its status.
        public void Wait(JobRun run)
        {
            while (!run.IsDone)
            {
                Native.kiln_dispatch(connection.Handle, Forever);
            }
        }

        public void Poll() => Native.kiln_dispatch(connection.Handle, 0);

        // Forgets finished runs, and returns whether any is left.
        bool Prune()
        {
            while (pending.Count > 0 && pending.Peek().IsDone)
            {
                pending.Dequeue();
            }
            return pending.Count > 0;
        }

        public void CompleteInBackground()
        {
            if (!hasThread)
            {
                new Thread(Serve) { IsBackground = true, Name = "Kiln" }.Start();
                hasThread = true;
            }
            Monitor.Pulse(connection.Gate);
        }

        void Serve()
        {
            var socket = new Native.PollDescriptor();
            while (Advance(ref socket))
            {
                Native.poll(ref socket, (IntPtr)1, PollMs);
            }
        }

        // Runs the callbacks of what has arrived, and says what to wait for. False ends the thread.
        bool Advance(ref Native.PollDescriptor socket)
        {
            lock (connection.Gate)
            {
                if (connection.IsOpen)
                {
                    Poll();
                }
                if (!Prune())
                {
                    Monitor.Wait(connection.Gate, IdleMs);
                }
                hasThread = Prune();
                if (hasThread)
                {
                    socket.Descriptor = Native.kiln_fd(connection.Handle);
                    socket.Events = Native.kiln_events(connection.Handle);
                }
                return hasThread;
            }
        }
    }
}
