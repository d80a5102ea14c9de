// Behaviours: their fields, messages and coroutines, and the transforms that they hang on.
using System;
using System.Collections;
using System.Collections.Generic;
using System.Threading.Tasks;
using UnityEngine;
using static Check;

static class SceneTests
{
    class Diary : MonoBehaviour
    {
        public readonly List<string> Lines = new List<string>();

        public string Text => string.Join(" ", Lines);

        protected void Note(string what) => Lines.Add($"{what}{Time.frameCount}");
    }

    sealed class Listener : Diary
    {
        void Awake() => Note("awake");
        void OnEnable() => Note("on");
        void Start() => Note("start");
        void FixedUpdate() => Note("fixed");
        void Update() => Note("update");
        void LateUpdate() => Note("late");
        void OnDisable() => Note("off");
        void OnDestroy() => Note("gone");
    }

    sealed class Waiter : Diary
    {
        IEnumerator Start()
        {
            Invoke(nameof(Ring), 1);
            yield return null;
            Note("next");
            yield return new WaitForEndOfFrame();
            Note("end");
            yield return StartCoroutine(Sleep());
            yield return Sleep();
            yield return new WaitUntil(() => Time.frameCount == 9);
            Note("until");
            StopCoroutine(StartCoroutine(Sleep()));
            Resume();
        }

        IEnumerator Sleep()
        {
            yield return new WaitForSeconds(0.2f);
            Note("slept");
        }

        async void Resume()
        {
            await Task.Yield();
            Note("resumed");
        }

        void Ring() => Note("ring");
    }

    [Serializable]
    sealed class Tuning
    {
        public float gain = 1;
        public int[] steps = null;
    }

    [RequireComponent(typeof(MeshFilter))]
    sealed class Configured : MonoBehaviour
    {
        [SerializeField, Range(0, 9)]
        float size = 1;
        public Tuning tuning = null, untouched = null;
        public List<Vector2> points = null;

        public float SizeAtAwake { get; private set; }

        void Awake() => SizeAtAwake = size;
        void Update() => throw new FormatException("from Update");
    }

    public static void MessagesComeInUnitysOrder()
    {
        Listener listener = Player.Add<Listener>();
        Player.Run(2);
        listener.enabled = false;
        Player.Run(1);
        listener.enabled = true;
        UnityEngine.Object.Destroy(listener.gameObject);
        That(listener != null);
        Player.DeltaTime = 0.001f;
        Player.Run(2);
        That(listener == null);
        Equal("awake0 on0 start1 fixed1 update1 late1 update2 late2 off2 on3 update4 late4 off4 gone4", listener.Text);
    }

    public static void CoroutinesWait()
    {
        Player.DeltaTime = 0.1f;
        Waiter waiter = Player.Add<Waiter>();
        Player.Run(12);
        Equal("next2 end2 slept4 slept6 until9 resumed9 ring11", waiter.Text);
        That(!Player.HasCoroutines);
    }

    public static void FieldsAreSetAsByTheInspector()
    {
        Configured made = Player.Add<Configured>(new
        {
            size = 4,
            tuning = new { steps = new[] { 5 } },
            points = new[] { Vector2.up }
        });
        Equal((4f, 1f, 5, 0), (made.SizeAtAwake, made.tuning.gain, made.tuning.steps[0], made.untouched.steps.Length));
        Same(made.points, Vector2.up);
        That(made.GetComponent<MeshFilter>() && UnityEngine.Object.FindObjectOfType<Configured>() == made);
        Throws<ArgumentException>("it has: size, tuning", () => Player.Add<Configured>(new { sise = 4 }));
        Throws<FormatException>("from Update", () => Player.Run(1));
    }

    public static void TransformsNest()
    {
        Transform parent = new GameObject("parent").transform, child = new GameObject("child").transform;
        parent.SetPositionAndRotation(new Vector3(1, 0, 0), Quaternion.Euler(0, 90, 0));
        parent.localScale = Vector3.one * 2;
        child.position = new Vector3(5, 0, 0);
        child.parent = parent;
        Near(new Vector3(0, 0, 2), child.localPosition);
        Near(Vector3.one / 2, child.localScale);
        parent.Rotate(Vector3.up, 90);
        Near(new Vector3(1, 0, -4), child.position);
        Near(Vector3.right, child.forward);
        That(parent.Find("child") == child);
        UnityEngine.Object.DestroyImmediate(parent.gameObject);
        That(!child);
    }
}
