// The methods that Unity calls by name, whether they are public or private.
using System;
using System.Collections;
using System.Reflection;
using UnityEngine;

namespace Kiln.Unity
{
    enum Message
    {
        Awake, OnEnable, Start, FixedUpdate, Update, LateUpdate, OnApplicationQuit, OnDisable, OnDestroy,
    }

    static class Messages
    {
        const BindingFlags Declared =
            BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

        public static Action Find(object target, Message message) => Find(target, message.ToString());

        // Gives a call of the method that has no parameters, or null. A behaviour's method that
        // returns an IEnumerator is started as a coroutine.
        public static Action Find(object target, string name)
        {
            MethodInfo method = Method(target, name);
            if (method == null)
            {
                return null;
            }
            if (method.ReturnType == typeof(void))
            {
                return (Action)method.CreateDelegate(typeof(Action), target);
            }
            if (method.ReturnType == typeof(IEnumerator) && target is MonoBehaviour)
            {
                return () => ((MonoBehaviour)target).StartCoroutine(name);
            }
            return () => method.Invoke(target, null);
        }

        public static MethodInfo Method(object target, string name)
        {
            MethodInfo method = null;
            for (Type type = target.GetType(); method == null && type != null; type = type.BaseType)
            {
                method = type.GetMethod(name, Declared, null, Type.EmptyTypes, null);
            }
            return method;
        }
    }
}
