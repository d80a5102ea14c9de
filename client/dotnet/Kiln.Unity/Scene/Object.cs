// The root of Unity's objects. One that has been destroyed compares equal to null.
using System;
using System.Linq;
using System.Threading;
using Kiln.Unity;

namespace UnityEngine
{
    [Flags]
    public enum HideFlags
    {
        None = 0, HideInHierarchy = 1, HideInInspector = 2, NotEditable = 8, DontSave = 52, HideAndDontSave = 61,
    }

    public enum FindObjectsSortMode
    {
        None, InstanceID,
    }

    public class Object
    {
        static int lastId;

        readonly int id = Interlocked.Increment(ref lastId);
        bool isDying, isDestroyed;

        public virtual string name { get; set; } = "";
        public HideFlags hideFlags { get; set; }

        public int GetInstanceID() => id;

        // Gives back what the object holds. It still counts as alive while this runs.
        internal virtual void Free()
        {
        }

        internal virtual Object Clone() =>
            throw new NotSupportedException($"Kiln cannot instantiate a {GetType().Name}");

        public static void Destroy(Object obj, float t = 0)
        {
            if (obj)
            {
                Player.Current.Scene.DestroyAt(obj, Time.timeAsDouble + t);
            }
        }

        public static void DestroyImmediate(Object obj, bool allowDestroyingAssets = false)
        {
            if (obj && !obj.isDying)
            {
                obj.isDying = true;
                obj.Free();
                obj.isDestroyed = true;
            }
        }

        // There is one scene, so every object stays.
        public static void DontDestroyOnLoad(Object target)
        {
        }

        public static T Instantiate<T>(T original) where T : Object
        {
            var copy = (T)original.Clone();
            copy.name = original.name + "(Clone)";
            return copy;
        }

        public static T[] FindObjectsOfType<T>() where T : Object
        {
            return Player.Current.Scene.Objects.Where(each => each.activeInHierarchy)
                .SelectMany(each => each.Parts.Prepend<Object>(each)).OfType<T>().ToArray();
        }

        public static T[] FindObjectsByType<T>(FindObjectsSortMode sortMode) where T : Object => FindObjectsOfType<T>();
        public static T FindObjectOfType<T>() where T : Object => FindObjectsOfType<T>().FirstOrDefault();
        public static T FindFirstObjectByType<T>() where T : Object => FindObjectOfType<T>();
        public static T FindAnyObjectByType<T>() where T : Object => FindObjectOfType<T>();

        public static implicit operator bool(Object exists) => (object)exists != null && !exists.isDestroyed;
        public static bool operator ==(Object x, Object y) =>
            ReferenceEquals(x, y) || ((object)x == null ? !y : (object)y == null && !x);
        public static bool operator !=(Object x, Object y) => !(x == y);
        public override bool Equals(object other) => (other == null || other is Object) && this == (Object)other;
        public override int GetHashCode() => id;
        public override string ToString() => isDestroyed ? "null" : $"{name} ({GetType().FullName})";
    }

    public class ScriptableObject : Object
    {
        public static T CreateInstance<T>() where T : ScriptableObject => (T)CreateInstance(typeof(T));
        public static ScriptableObject CreateInstance(Type type) => Create(type, made => Inspector.Fill(made, null));

        internal static ScriptableObject Create(Type type, Action<ScriptableObject> setFields)
        {
            var made = (ScriptableObject)Activator.CreateInstance(type, true);
            setFields(made);
            Messages.Find(made, Message.Awake)?.Invoke();
            Messages.Find(made, Message.OnEnable)?.Invoke();
            return made;
        }

        internal override Object Clone() => Create(GetType(), made => Inspector.Copy(this, made));

        internal override void Free()
        {
            Messages.Find(this, Message.OnDisable)?.Invoke();
            Messages.Find(this, Message.OnDestroy)?.Invoke();
        }
    }
}
