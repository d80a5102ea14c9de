// The player's clock, which advances by a fixed step for each frame.
using System.Diagnostics;

namespace UnityEngine
{
    public static class Time
    {
        const float DefaultFixedStep = 0.02f;

        static readonly Stopwatch wallClock = Stopwatch.StartNew();
        static double frameTime, nextFixedTime;
        static float frameStep;

        public static int frameCount { get; private set; }
        public static bool inFixedTimeStep { get; private set; }
        public static float timeScale { get; set; } = 1;
        public static float fixedDeltaTime { get; set; } = DefaultFixedStep;
        public static double fixedTimeAsDouble { get; private set; }
        public static double unscaledTimeAsDouble { get; private set; }
        public static float unscaledDeltaTime { get; private set; }

        public static double timeAsDouble => inFixedTimeStep ? fixedTimeAsDouble : frameTime;
        public static float deltaTime => inFixedTimeStep ? fixedDeltaTime : frameStep;
        public static float time => (float)timeAsDouble;
        public static float timeSinceLevelLoad => time;
        public static float fixedTime => (float)fixedTimeAsDouble;
        public static float unscaledTime => (float)unscaledTimeAsDouble;
        public static float smoothDeltaTime => frameStep;
        public static double realtimeSinceStartupAsDouble => wallClock.Elapsed.TotalSeconds;
        public static float realtimeSinceStartup => (float)realtimeSinceStartupAsDouble;

        internal static void Reset()
        {
            frameTime = nextFixedTime = fixedTimeAsDouble = unscaledTimeAsDouble = 0;
            frameStep = unscaledDeltaTime = fixedDeltaTime = DefaultFixedStep;
            frameCount = 0;
            timeScale = 1;
            inFixedTimeStep = false;
            wallClock.Restart();
        }

        // The first frame is at time 0.
        internal static void BeginFrame(float step)
        {
            unscaledDeltaTime = step;
            frameStep = step * timeScale;
            if (frameCount++ > 0)
            {
                frameTime += frameStep;
                unscaledTimeAsDouble += step;
            }
        }

        // Moves to the next fixed step, if this frame's time has reached it.
        internal static bool BeginFixedStep()
        {
            inFixedTimeStep = fixedDeltaTime > 0 && nextFixedTime <= frameTime;
            if (inFixedTimeStep)
            {
                fixedTimeAsDouble = nextFixedTime;
                nextFixedTime += fixedDeltaTime;
            }
            return inFixedTimeStep;
        }
    }
}
