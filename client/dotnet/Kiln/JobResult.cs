// What a run of a job reports: its times, printf's lines, and the sanitizer's findings.
using System;
using System.Collections.Generic;

namespace Kiln
{
    /// <summary>What a job that ran to its end reports.</summary>
    public sealed unsafe class JobResult
    {
        const int NanosecondsPerTick = 100;

        internal JobResult(Native.Result result)
        {
            QueueTime = new TimeSpan((long)result.QueueNanoseconds / NanosecondsPerTick);
            GpuTime = new TimeSpan((long)result.GpuNanoseconds / NanosecondsPerTick);
            var report = (Native.Report*)result.Report;
            if (report != null)
            {
                Findings = Native.List(report->Findings, item => new Finding(*(Native.Finding*)item));
                Notes = Native.List(report->Notes, Native.Text);
                Printed = Native.Text(report->Printed);
                DroppedPrints = (long)report->DroppedPrints;
            }
        }

        /// <summary>How long the job waited in the daemon.</summary>
        public TimeSpan QueueTime { get; }

        /// <summary>How long its batch took on the GPU: see <see cref="Job.Time"/>.</summary>
        public TimeSpan GpuTime { get; }

        /// <summary>Empty, except in a <see cref="FindingException"/>.</summary>
        public IReadOnlyList<Finding> Findings { get; } = Array.Empty<Finding>();

        /// <summary>What the sanitizer could not check.</summary>
        public IReadOnlyList<string> Notes { get; } = Array.Empty<string>();

        /// <summary>printf's lines, in the order of steps and threads.</summary>
        public string Printed { get; } = "";

        /// <summary>How many calls of printf found its buffer full.</summary>
        public long DroppedPrints { get; }
    }

    /// <summary>A mistake that the sanitizer has found: see <see cref="KernelSource.Sanitize"/>.</summary>
    public sealed class Finding
    {
        internal Finding(Native.Finding native)
        {
            Kind = Native.Text(native.Kind);
            File = Native.Text(native.File);
            Line = (int)native.Line;
            Kernel = Native.Text(native.Kernel);
            Thread = (native.X, native.Y, native.Z);
            Count = (long)native.Count;
            Message = Native.Text(native.Message);
        }

        /// <summary>Such as "race" or "out_of_range".</summary>
        public string Kind { get; }
        public string File { get; }
        public int Line { get; }
        public string Kernel { get; }

        /// <summary>The lowest dispatch id that met it.</summary>
        public (uint X, uint Y, uint Z) Thread { get; }
        public long Count { get; }
        public string Message { get; }

        public override string ToString() => $"{File}:{Line}: {Kind}: {Message} ({Kernel}, thread {Thread})";
    }

    /// <summary>The job ran whole and its reads were delivered, but the sanitizer found mistakes.</summary>
    public sealed class FindingException : KilnException
    {
        internal FindingException(JobResult result) : base(Status.Finding, string.Join("\n", result.Findings))
        {
            Result = result;
        }

        public JobResult Result { get; }
    }
}
