// Game objects, and the components that they hold.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Kiln.Unity;

namespace UnityEngine
{
    public sealed class GameObject : Object
    {
        internal readonly Scene Scene = Player.Current.Scene;
        internal readonly List<Component> Parts = new List<Component>();

        public GameObject(string name = "New Game Object", params Type[] components)
        {
            this.name = name;
            transform = new Transform { gameObject = this };
            Parts.Add(transform);
            Scene.Objects.Add(this);
            foreach (Type type in components)
            {
                AddComponent(type);
            }
        }

        public Transform transform { get; }
        public GameObject gameObject => this;
        public string tag { get; set; } = "Untagged";
        public int layer { get; set; }
        public bool activeSelf { get; private set; } = true;
        public bool activeInHierarchy =>
            activeSelf && (!transform.parent || transform.parent.gameObject.activeInHierarchy);

        // This object and all those under it, depth first.
        IEnumerable<GameObject> Family => transform.Children.SelectMany(child => child.gameObject.Family).Prepend(this);

        public static GameObject Find(string name) =>
            FindObjectsOfType<GameObject>().FirstOrDefault(each => each.name == name);

        public void SetActive(bool value)
        {
            activeSelf = value;
            Refresh();
        }

        internal void Refresh()
        {
            foreach (MonoBehaviour behaviour in GetComponentsInChildren<MonoBehaviour>(true))
            {
                behaviour.Refresh();
            }
        }

        public T AddComponent<T>() where T : Component => (T)AddComponent(typeof(T));
        public Component AddComponent(Type componentType) =>
            Attach(componentType, component => Inspector.Fill(component, null));

        internal Component Attach(Type type, Action<Component> setFields)
        {
            foreach (Type required in type.GetCustomAttributes<RequireComponent>().SelectMany(each => each.Types))
            {
                if (!GetComponent(required))
                {
                    AddComponent(required);
                }
            }
            var component = (Component)Activator.CreateInstance(type, true);
            component.gameObject = this;
            setFields(component);
            Parts.Add(component);
            (component as MonoBehaviour)?.Join();
            return component;
        }

        public Component GetComponent(Type type) => Parts.FirstOrDefault(type.IsInstanceOfType);
        public T GetComponent<T>() => Parts.OfType<T>().FirstOrDefault();
        public T[] GetComponents<T>() => Parts.OfType<T>().ToArray();
        public bool TryGetComponent<T>(out T component) => (component = GetComponent<T>()) != null;
        public T GetComponentInChildren<T>(bool includeInactive = false) =>
            GetComponentsInChildren<T>(includeInactive).FirstOrDefault();
        public T GetComponentInParent<T>() =>
            TryGetComponent(out T own) || !transform.parent ? own : transform.parent.GetComponentInParent<T>();

        public T[] GetComponentsInChildren<T>(bool includeInactive = false)
        {
            return Family.Where(each => includeInactive || each == this || each.activeInHierarchy)
                .SelectMany(each => each.Parts.OfType<T>()).ToArray();
        }

        internal override void Free()
        {
            foreach (MonoBehaviour behaviour in GetComponentsInChildren<MonoBehaviour>(true))
            {
                behaviour.enabled = false;
            }
            // The transform goes last, since OnDestroy may use it.
            foreach (Component part in Parts.Skip(1).Append(transform).ToArray())
            {
                DestroyImmediate(part);
            }
            Scene.Objects.Remove(this);
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; }
        public Transform transform => gameObject.transform;

        public override string name
        {
            get { return gameObject.name; }
            set { gameObject.name = value; }
        }

        public Component GetComponent(Type type) => gameObject.GetComponent(type);
        public T GetComponent<T>() => gameObject.GetComponent<T>();
        public T[] GetComponents<T>() => gameObject.GetComponents<T>();
        public bool TryGetComponent<T>(out T component) => gameObject.TryGetComponent(out component);
        public T GetComponentInChildren<T>(bool includeInactive = false) =>
            gameObject.GetComponentInChildren<T>(includeInactive);
        public T[] GetComponentsInChildren<T>(bool includeInactive = false) =>
            gameObject.GetComponentsInChildren<T>(includeInactive);
        public T GetComponentInParent<T>() => gameObject.GetComponentInParent<T>();

        internal override void Free() => gameObject.Parts.Remove(this);
    }
}
