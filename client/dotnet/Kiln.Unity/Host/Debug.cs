// Logging and assertions.
using System;
using System.Collections.Generic;
using Kiln.Unity;

namespace UnityEngine
{
    // Log writes to standard output. Warnings and errors go to standard error.
    public static class Debug
    {
        public static bool isDebugBuild => true;

        public static void Log(object message, Object context = null) => Console.Out.WriteLine(message ?? "Null");

        public static void LogWarning(object message, Object context = null) =>
            Console.Error.WriteLine($"warning: {message ?? "Null"}");

        public static void LogError(object message, Object context = null)
        {
            Player.CountError();
            Console.Error.WriteLine($"error: {message ?? "Null"}");
        }

        public static void LogException(Exception exception, Object context = null) => LogError(exception);
        public static void LogFormat(string format, params object[] args) => Log(string.Format(format, args));
        public static void LogWarningFormat(string format, params object[] args) =>
            LogWarning(string.Format(format, args));
        public static void LogErrorFormat(string format, params object[] args) => LogError(string.Format(format, args));

        public static void Assert(bool condition, object message = null, Object context = null)
        {
            if (!condition)
            {
                LogError(message ?? "Assertion failed");
            }
        }
    }
}

namespace UnityEngine.Assertions
{
    public class AssertionException : Exception
    {
        public AssertionException(string message, string userMessage)
            : base(userMessage == null ? message : $"{userMessage}: {message}")
        {
        }
    }

    public static class Assert
    {
        const float DefaultTolerance = 0.00001f;

        static void Require(bool holds, string failure, string message)
        {
            if (!holds)
            {
                throw new AssertionException(failure, message);
            }
        }

        static bool IsMissing(object value) => value is Object ? !(Object)value : value == null;

        public static void IsTrue(bool condition, string message = null) =>
            Require(condition, "expected true", message);
        public static void IsFalse(bool condition, string message = null) =>
            Require(!condition, "expected false", message);
        public static void IsNull<T>(T value, string message = null) where T : class =>
            Require(IsMissing(value), "expected null", message);
        public static void IsNotNull<T>(T value, string message = null) where T : class =>
            Require(!IsMissing(value), "expected a value, not null", message);

        public static void AreEqual<T>(T expected, T actual, string message = null)
        {
            Require(
                EqualityComparer<T>.Default.Equals(expected, actual), $"expected {expected}, not {actual}", message);
        }

        public static void AreNotEqual<T>(T expected, T actual, string message = null)
        {
            Require(!EqualityComparer<T>.Default.Equals(expected, actual), $"expected anything but {actual}", message);
        }

        public static void AreApproximatelyEqual(float expected, float actual, string message) =>
            AreApproximatelyEqual(expected, actual, DefaultTolerance, message);

        public static void AreApproximatelyEqual(
            float expected, float actual, float tolerance = DefaultTolerance, string message = null)
        {
            Require(Math.Abs(expected - actual) <= tolerance, $"expected {expected} within {tolerance}, not {actual}",
                message);
        }
    }
}
