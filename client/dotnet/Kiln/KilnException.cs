// How a call or a job fails.
using System;

namespace Kiln
{
    /// <summary>The statuses of kiln.h, which explains each.</summary>
    public enum Status
    {
        Ok, Invalid, NotFound, OutOfRange, OverLimit, NoMemory, BadShader, Unsupported, Denied, Malformed,
        NotRun, OutcomeUnknown, TimedOut, System, NoDaemon, Unreachable, Busy, Forbidden, Faulted,
        Quarantined, Cancelled, Expired, Lost, Storage, Finding,
    }

    /// <summary>A failure that libkiln or the daemon reported, with its message.</summary>
    public class KilnException : Exception
    {
        public KilnException(Status status, string message) : base(message)
        {
            Status = status;
        }

        public Status Status { get; }
    }
}
