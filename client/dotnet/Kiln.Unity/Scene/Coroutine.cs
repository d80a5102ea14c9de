// Coroutines, and what they may wait for.
using System;
using System.Collections;
using System.Collections.Generic;
using Kiln.Unity;
using UnityEngine;

namespace Kiln.Unity
{
    // The points in a frame at which coroutines resume.
    enum Phase
    {
        FixedUpdate, Update, EndOfFrame,
    }

    sealed class CoroutineScheduler
    {
        readonly List<Coroutine> running = new List<Coroutine>();

        public bool Any => running.Exists(each => !each.IsDone && !each.IsTimer);

        public Coroutine Start(Coroutine coroutine)
        {
            running.Add(coroutine);
            coroutine.Advance();
            return coroutine;
        }

        public void Stop(MonoBehaviour owner, Predicate<Coroutine> matches) =>
            running.FindAll(each => each.Owner == owner && matches(each)).ForEach(each => each.Stop());

        // Those that start meanwhile wait for the next time.
        public void Resume(Phase phase)
        {
            for (int i = 0, count = running.Count; i < count; i++)
            {
                if (running[i].IsDue(phase))
                {
                    running[i].Advance();
                }
            }
            running.RemoveAll(each => each.IsDone);
        }
    }
}

namespace UnityEngine
{
    public sealed class Coroutine : YieldInstruction
    {
        // A wait of a whole number of frames must not take one more through rounding.
        const double ClockSlack = 1e-6;

        readonly Stack<IEnumerator> nested = new Stack<IEnumerator>();
        object awaited;
        int yieldFrame;
        double yieldTime;
        Coroutine waiter; // the one that has yielded this one

        internal Coroutine(MonoBehaviour owner, IEnumerator routine)
        {
            Owner = owner;
            Routine = routine;
            nested.Push(routine);
        }

        internal MonoBehaviour Owner { get; }
        internal IEnumerator Routine { get; }
        internal string Name { get; set; }
        internal bool IsTimer { get; set; } // made by Invoke, which StopAllCoroutines spares
        internal bool IsDone { get; private set; }

        internal void Stop() => IsDone = true;

        internal bool IsDue(Phase phase)
        {
            Phase wanted = awaited is WaitForFixedUpdate
                ? Phase.FixedUpdate
                : awaited is WaitForEndOfFrame ? Phase.EndOfFrame
                : Phase.Update;
            if (IsDone || phase != wanted || (awaited as Coroutine)?.IsDone == false)
            {
                return false;
            }
            float seconds = (awaited as WaitForSeconds)?.Seconds ?? 0;
            return phase != Phase.Update ||
                (Time.frameCount > yieldFrame && Time.timeAsDouble + ClockSlack >= yieldTime + seconds);
        }

        // Runs until the next wait. A yielded enumerator runs in its place.
        internal void Advance()
        {
            while (!IsDone && nested.Count > 0)
            {
                if (!nested.Peek().MoveNext())
                {
                    nested.Pop();
                }
                else if (nested.Peek().Current is IEnumerator inner)
                {
                    nested.Push(inner);
                }
                else
                {
                    WaitFor(nested.Peek().Current);
                    return;
                }
            }
            IsDone = true;
            waiter?.Advance();
        }

        void WaitFor(object instruction)
        {
            awaited = instruction;
            yieldFrame = Math.Max(Time.frameCount, 1);
            yieldTime = Time.timeAsDouble;
            if (instruction is Coroutine other)
            {
                other.waiter = this;
            }
        }
    }

    public class YieldInstruction
    {
    }

    public sealed class WaitForEndOfFrame : YieldInstruction
    {
    }

    public sealed class WaitForFixedUpdate : YieldInstruction
    {
    }

    public sealed class WaitForSeconds : YieldInstruction
    {
        public WaitForSeconds(float seconds)
        {
            Seconds = seconds;
        }

        internal float Seconds { get; }
    }

    public abstract class CustomYieldInstruction : IEnumerator
    {
        public abstract bool keepWaiting { get; }
        public object Current => null;

        public bool MoveNext() => keepWaiting;

        public virtual void Reset()
        {
        }
    }

    public sealed class WaitUntil : CustomYieldInstruction
    {
        readonly Func<bool> predicate;

        public WaitUntil(Func<bool> predicate)
        {
            this.predicate = predicate;
        }

        public override bool keepWaiting => !predicate();
    }

    public sealed class WaitWhile : CustomYieldInstruction
    {
        readonly Func<bool> predicate;

        public WaitWhile(Func<bool> predicate)
        {
            this.predicate = predicate;
        }

        public override bool keepWaiting => predicate();
    }

    // Counts the player's unscaled time, so that a run can be repeated.
    public sealed class WaitForSecondsRealtime : CustomYieldInstruction
    {
        double? due;

        public WaitForSecondsRealtime(float time)
        {
            waitTime = time;
        }

        public float waitTime { get; set; }

        public override bool keepWaiting
        {
            get
            {
                double end = due ?? Time.unscaledTimeAsDouble + waitTime;
                due = Time.unscaledTimeAsDouble < end ? end : (double?)null;
                return due != null;
            }
        }
    }
}
