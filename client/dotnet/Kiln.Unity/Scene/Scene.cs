// The game objects of a player, and the order in which their behaviours get messages.
using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Kiln.Unity
{
    sealed class Scene
    {
        readonly List<(Object Target, double Time)> doomed = new List<(Object, double)>();

        // By DefaultExecutionOrder, then by age. A change replaces the array, so a script may add or
        // destroy behaviours while a message goes round.
        MonoBehaviour[] behaviours = System.Array.Empty<MonoBehaviour>();

        public List<GameObject> Objects { get; } = new List<GameObject>();
        public CoroutineScheduler Coroutines { get; } = new CoroutineScheduler();

        public void Add(MonoBehaviour behaviour) =>
            behaviours = behaviours.Append(behaviour).OrderBy(each => each.ExecutionOrder).ToArray();

        public void Remove(MonoBehaviour behaviour) =>
            behaviours = behaviours.Where(each => !ReferenceEquals(each, behaviour)).ToArray();

        // Calls Start on those that have not had it, and on any that they add.
        public void Start()
        {
            MonoBehaviour[] seen;
            do
            {
                seen = behaviours;
                foreach (MonoBehaviour behaviour in seen)
                {
                    behaviour.StartOnce();
                }
            } while (seen != behaviours);
        }

        public void Send(Message message)
        {
            Start();
            foreach (MonoBehaviour behaviour in behaviours)
            {
                if (behaviour.IsRunning)
                {
                    behaviour.Send(message);
                }
            }
        }

        public void DestroyAt(Object target, double time) => doomed.Add((target, time));

        public void DestroyDue()
        {
            for (int i = 0; i < doomed.Count; i++)
            {
                if (doomed[i].Time <= Time.timeAsDouble)
                {
                    Object.DestroyImmediate(doomed[i].Target);
                }
            }
            doomed.RemoveAll(each => !each.Target);
        }

        public void Close()
        {
            foreach (MonoBehaviour behaviour in behaviours.Where(each => each && each.gameObject.activeInHierarchy))
            {
                behaviour.Send(Message.OnApplicationQuit);
            }
            foreach (GameObject each in Objects.ToArray())
            {
                Object.DestroyImmediate(each);
            }
        }
    }
}
