// Resumes scripts' async methods inside a frame, on the player's thread, as Unity does.
using System;
using System.Collections.Concurrent;
using System.Threading;

namespace Kiln.Unity
{
    sealed class FrameContext : SynchronizationContext, IDisposable
    {
        readonly ConcurrentQueue<Action> posted = new ConcurrentQueue<Action>();
        SynchronizationContext outer;
        int depth;

        // Makes this the thread's context until the result is disposed.
        public IDisposable Enter()
        {
            if (depth++ == 0)
            {
                outer = Current;
                SetSynchronizationContext(this);
            }
            return this;
        }

        public void Dispose()
        {
            if (--depth == 0)
            {
                SetSynchronizationContext(outer);
            }
        }

        public override void Post(SendOrPostCallback callback, object state) => posted.Enqueue(() => callback(state));

        // What these post in turn waits for the next frame.
        public void RunPosted()
        {
            for (int left = posted.Count; left > 0 && posted.TryDequeue(out Action action); left--)
            {
                action();
            }
        }
    }
}
