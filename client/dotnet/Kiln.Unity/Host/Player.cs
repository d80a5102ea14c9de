// Stands in for Unity's player: it owns the connection, and runs behaviours frame by frame.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using UnityEngine;

namespace Kiln.Unity
{
    /// <summary>
    /// Runs Unity scripts on a Kiln daemon. Unity's API is static, so one player exists at a time, and
    /// one thread at a time uses it. Time advances by a fixed step, so a run can be repeated.
    /// </summary>
    public sealed class Player : IDisposable
    {
        static Player current;

        internal readonly Device Device;
        internal readonly Scene Scene = new Scene();
        internal readonly ReadbackQueue Readbacks = new ReadbackQueue();
        internal readonly ShaderGlobals Globals = new ShaderGlobals();
        internal readonly Dictionary<string, ComputeShader> Shaders = new Dictionary<string, ComputeShader>();
        internal readonly Blitter Blitter;
        internal readonly TemporaryPool Temporaries = new TemporaryPool();
        internal RenderTexture ActiveTexture;
        readonly Dictionary<Color, Texture2D> plainTextures = new Dictionary<Color, Texture2D>();
        readonly FrameContext context = new FrameContext();
        DaemonInfo info;

        /// <summary>Connects to "unix:PATH", "tcp:HOST:PORT" or the usual daemon, started if need be.</summary>
        public Player(string address = null) : this(new ConnectOptions { Address = address })
        {
        }

        public Player(ConnectOptions options)
        {
            if (current != null)
            {
                throw new InvalidOperationException("there is a Player already: dispose it first");
            }
            Device = new Device(options);
            Blitter = new Blitter(Device);
            current = this;
            Time.Reset();
            UnityEngine.Random.InitState(0);
        }

        internal static Player Current =>
            current ?? throw new InvalidOperationException("Unity's API needs a Kiln.Unity.Player: make one first");

        internal DaemonInfo Info => info ?? (info = Device.Connection.GetInfo());

        /// <summary>The seconds that each frame adds to Time.time.</summary>
        public float DeltaTime { get; set; } = 1f / 60;

        /// <summary>What Screen.width and Screen.height give.</summary>
        public Vector2Int ScreenSize { get; set; } = new Vector2Int(1280, 720);

        /// <summary>The project's Assets folder, under which Resources.Load looks.</summary>
        public string AssetsFolder { get; set; } = "Assets";

        /// <summary>Folders that shaders' includes are looked for in, for shaders loaded from now on.</summary>
        public List<string> IncludePaths { get; } = new List<string>();

        /// <summary>
        /// The sanitizer's checks, such as "all", for kernels that are first used from now on. A finding
        /// is thrown as a <see cref="FindingException"/> by a later read, or at the end of a frame.
        /// </summary>
        public string Sanitize { get; set; }

        /// <summary>Makes the calls that draw a scene do nothing. Otherwise they throw.</summary>
        public bool SkipDrawing { get; set; }

        /// <summary>How many errors scripts have logged.</summary>
        public int ErrorCount { get; internal set; }

        /// <summary>Whether a script has called Application.Quit, which ends a run.</summary>
        public bool HasQuit { get; internal set; }

        public bool HasCoroutines => Scene.Coroutines.Any;

        internal static void CountError()
        {
            if (current != null)
            {
                current.ErrorCount++;
            }
        }

        internal void Draw([CallerMemberName] string call = null)
        {
            if (!SkipDrawing)
            {
                throw new NotSupportedException(
                    $"{call} draws, and Kiln has no scene to draw: set Player.SkipDrawing to pass over such calls");
            }
        }

        internal Texture2D PlainTexture(Color color)
        {
            const int Side = 4;
            if (!plainTextures.TryGetValue(color, out Texture2D texture))
            {
                texture = plainTextures[color] = new Texture2D(Side, Side, TextureFormat.RGBA32, false);
                texture.SetPixels(Enumerable.Repeat(color, Side * Side).ToArray());
                texture.Apply();
            }
            return texture;
        }

        /// <summary>Adds a component, sets its fields as the inspector would, and calls Awake and OnEnable.</summary>
        /// <param name="fields">An object such as <c>new { size = 20 }</c>.</param>
        /// <param name="to">The game object that gets the component. Default: a new one.</param>
        public T Add<T>(object fields = null, GameObject to = null) where T : Component
        {
            using (context.Enter())
            {
                return (T)(to ?? new GameObject(typeof(T).Name))
                    .Attach(typeof(T), component => Inspector.Fill(component, fields));
            }
        }

        /// <summary>Runs frames, then waits for the GPU and calls the remaining readbacks' callbacks.</summary>
        public void Run(int frames)
        {
            int last = Time.frameCount + frames;
            RunUntil(() => Time.frameCount >= last);
        }

        /// <summary>The same, for as long as <paramref name="isDone"/> is false before a frame.</summary>
        public void RunUntil(Func<bool> isDone)
        {
            using (context.Enter())
            {
                while (!HasQuit && !isDone())
                {
                    RunFrame();
                }
                Readbacks.CompleteAll();
                Device.Finish();
            }
        }

        void RunFrame()
        {
            Time.BeginFrame(DeltaTime);
            Readbacks.CompleteDue();
            Scene.Start();
            while (Time.BeginFixedStep())
            {
                Scene.Send(Message.FixedUpdate);
                Scene.Coroutines.Resume(Phase.FixedUpdate);
            }
            Scene.Send(Message.Update);
            Scene.Coroutines.Resume(Phase.Update);
            context.RunPosted();
            Scene.Send(Message.LateUpdate);
            Scene.Coroutines.Resume(Phase.EndOfFrame);
            Scene.DestroyDue();
            Device.Flush();
        }

        /// <summary>Calls OnApplicationQuit, OnDisable and OnDestroy, and disconnects.</summary>
        public void Dispose()
        {
            if (current != this)
            {
                return;
            }
            try
            {
                Scene.Close();
                Device.Finish();
            }
            finally
            {
                Device.Dispose();
                current = null;
            }
        }
    }
}
