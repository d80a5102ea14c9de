// The base of scripts: when each gets its messages, and its coroutines and timers.
using System;
using System.Collections;
using System.Linq;
using System.Reflection;
using Kiln.Unity;

namespace UnityEngine
{
    public class Behaviour : Component
    {
        bool isEnabled = true;

        public bool enabled
        {
            get { return isEnabled; }
            set
            {
                isEnabled = value;
                Refresh();
            }
        }

        public bool isActiveAndEnabled => enabled && gameObject.activeInHierarchy;

        // Sends the messages that a change of `enabled`, or of the game object's state, calls for.
        internal virtual void Refresh()
        {
        }
    }

    public class MonoBehaviour : Behaviour
    {
        Action[] handlers; // for each Message; null until the behaviour is on its game object
        bool isAwake, isOn, hasStarted;

        public bool useGUILayout { get; set; } = true;

        internal int ExecutionOrder { get; private set; }
        internal bool IsRunning => isOn && hasStarted;

        CoroutineScheduler Coroutines => gameObject.Scene.Coroutines;

        internal void Join()
        {
            handlers = Enum.GetNames(typeof(Message)).Select(message => Messages.Find(this, message)).ToArray();
            ExecutionOrder = GetType().GetCustomAttribute<DefaultExecutionOrder>()?.order ?? 0;
            gameObject.Scene.Add(this);
            Refresh();
        }

        internal void Send(Message message) => handlers[(int)message]?.Invoke();

        internal override void Refresh()
        {
            if (handlers == null || !this)
            {
                return;
            }
            if (!gameObject.activeInHierarchy)
            {
                StopAllCoroutines();
            }
            else if (!isAwake)
            {
                isAwake = true;
                Send(Message.Awake);
            }
            if (isOn != isActiveAndEnabled)
            {
                isOn = !isOn;
                Send(isOn ? Message.OnEnable : Message.OnDisable);
            }
        }

        internal void StartOnce()
        {
            if (isOn && !hasStarted)
            {
                hasStarted = true;
                Send(Message.Start);
            }
        }

        internal override void Free()
        {
            enabled = false;
            if (isAwake)
            {
                Send(Message.OnDestroy);
            }
            Coroutines.Stop(this, each => true);
            gameObject.Scene.Remove(this);
            base.Free();
        }

        public static void print(object message) => Debug.Log(message);

        public Coroutine StartCoroutine(IEnumerator routine) => Coroutines.Start(new Coroutine(this, routine));

        public Coroutine StartCoroutine(string methodName)
        {
            var body = (Func<IEnumerator>)Require(methodName).CreateDelegate(typeof(Func<IEnumerator>), this);
            return Coroutines.Start(new Coroutine(this, body()) { Name = methodName });
        }

        public void StopCoroutine(Coroutine routine) => Coroutines.Stop(this, each => each == routine);
        public void StopCoroutine(IEnumerator routine) => Coroutines.Stop(this, each => each.Routine == routine);
        public void StopCoroutine(string methodName) =>
            Coroutines.Stop(this, each => !each.IsTimer && each.Name == methodName);
        public void StopAllCoroutines() => Coroutines.Stop(this, each => !each.IsTimer);

        public void Invoke(string methodName, float time) => InvokeRepeating(methodName, time, 0);

        public void InvokeRepeating(string methodName, float time, float repeatRate)
        {
            IEnumerator timer = Repeat(
                Messages.Find(this, Require(methodName).Name), Time.timeAsDouble + time, repeatRate);
            Coroutines.Start(new Coroutine(this, timer) { Name = methodName, IsTimer = true });
        }

        public void CancelInvoke(string methodName = null) =>
            Coroutines.Stop(this, each => each.IsTimer && each.Name == (methodName ?? each.Name));

        MethodInfo Require(string methodName) => Messages.Method(this, methodName)
            ?? throw new MissingMethodException(GetType().Name, methodName);

        static IEnumerator Repeat(Action call, double due, float interval)
        {
            do
            {
                yield return new WaitForSeconds((float)(due - Time.timeAsDouble));
                call();
                due += interval;
            } while (interval > 0);
        }
    }
}
