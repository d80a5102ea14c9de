// Runs the tests of one class, each with a new player, and has the checks that they share.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using Kiln.Unity;
using UnityEngine;

static class Check
{
    public static Player Player { get; private set; }

    static int Main(string[] arguments)
    {
        int failures = 0;
        foreach (MethodInfo test in Type.GetType(arguments[0], true)
            .GetMethods(BindingFlags.Public | BindingFlags.Static))
        {
            try
            {
                using (Player = new Player())
                {
                    test.Invoke(null, null);
                }
                Console.WriteLine($"passed {test.Name}");
            }
            catch (Exception failure)
            {
                Console.WriteLine($"FAILED {test.Name}: {failure.InnerException ?? failure}");
                failures++;
            }
        }
        return failures;
    }

    public static ComputeShader Load(string name) => Assets.LoadComputeShader($"Assets/{name}.compute");

    public static T[] Contents<T>(ComputeBuffer buffer)
    {
        var data = new T[buffer.count];
        buffer.GetData(data);
        return data;
    }

    public static void That(bool condition) => Equal(true, condition);

    public static void Equal<T>(T expected, T actual) => Same(new[] { actual }, expected);

    public static void Same<T>(IEnumerable<T> actual, params T[] expected)
    {
        if (!actual.SequenceEqual(expected))
        {
            throw new InvalidDataException($"expected {string.Join(" ", expected)}, not {string.Join(" ", actual)}");
        }
    }

    public static void Near(float expected, float actual) => Near(new Vector4(expected, 0), new Vector4(actual, 0));

    public static void Near(Vector4 expected, Vector4 actual, float tolerance = 2e-4f)
    {
        if (!(Vector4.Distance(expected, actual) <= tolerance))
        {
            throw new InvalidDataException($"expected {expected.ToString("G7")}, not {actual.ToString("G7")}");
        }
    }

    public static T Throws<T>(string words, Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T failure) when (failure.Message.Contains(words))
        {
            return failure;
        }
        throw new InvalidDataException($"expected a {typeof(T).Name} with '{words}'");
    }

    // Gives what an action writes to standard error.
    public static string Warnings(Action action)
    {
        TextWriter usual = Console.Error;
        var kept = new StringWriter();
        Console.SetError(kept);
        try
        {
            action();
        }
        finally
        {
            Console.SetError(usual);
        }
        return kept.ToString();
    }
}
