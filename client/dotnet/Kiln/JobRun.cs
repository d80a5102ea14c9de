// One run of a job, from its submission to libkiln's callbacks.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Kiln
{
    // Takes the bytes of one read. It runs inside libkiln, so it may not throw.
    delegate void Receiver(ReadOnlySpan<byte> bytes);

    sealed unsafe class JobRun
    {
        // These fields keep the delegates alive while libkiln has their addresses.
        static readonly Native.DataFunction receive = Receive;
        static readonly Native.DoneFunction complete = Complete;
        public static readonly IntPtr OnData = Marshal.GetFunctionPointerForDelegate(receive);
        public static readonly IntPtr OnDone = Marshal.GetFunctionPointerForDelegate(complete);

        readonly IReadOnlyList<Receiver> receivers; // one for each of the job's reads, in order
        readonly TaskCompletionSource<JobResult> source;
        int received;
        KilnException failure;

        public JobRun(IReadOnlyList<Receiver> receivers, TaskCompletionSource<JobResult> source = null)
        {
            this.receivers = receivers;
            this.source = source;
        }

        public JobResult Result { get; private set; } // null unless the job has run to its end
        public bool IsDone => Result != null || HasFailed;
        public bool HasFailed => failure != null;

        public void Fail(KilnException reason)
        {
            failure = reason;
            source?.SetException(reason);
        }

        public JobResult GetResult()
        {
            if (failure != null)
            {
                throw failure;
            }
            return Result;
        }

        static void Receive(IntPtr user, byte* data, UIntPtr size)
        {
            var run = (JobRun)GCHandle.FromIntPtr(user).Target;
            run.receivers[run.received++](new ReadOnlySpan<byte>(data, (int)size));
        }

        static void Complete(IntPtr user, Native.Result* result)
        {
            GCHandle handle = GCHandle.FromIntPtr(user);
            var run = (JobRun)handle.Target;
            handle.Free();
            if (result->Status == Status.Ok)
            {
                run.Result = new JobResult(*result);
                run.source?.SetResult(run.Result);
            }
            else if (result->Status == Status.Finding)
            {
                run.Result = new JobResult(*result);
                run.Fail(new FindingException(run.Result));
            }
            else
            {
                run.Fail(new KilnException(result->Status, Native.Text(result->Message)));
            }
        }
    }
}
