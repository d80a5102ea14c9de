// Times a frame of 100 dispatches and a read, as a Unity script writes it. See kiln_frame.c.
using System;
using System.Globalization;
using System.Linq;
using Kiln.Unity;
using UnityEngine;

sealed class Frame : MonoBehaviour
{
    const int Count = 1024, GroupSize = 64, Dispatches = 100;

    static readonly int amountID = Shader.PropertyToID("Amount");

    public ComputeShader shader = null;

    readonly System.Random random = new System.Random();
    readonly int[] values = new int[Count];
    int[] first;
    int factor = 1, sum; // each value is now its first one times `factor`, plus `sum`
    ComputeBuffer buffer;

    void Start()
    {
        first = Array.ConvertAll(values, zero => random.Next());
        buffer = new ComputeBuffer(Count, sizeof(int));
        buffer.SetData(first);
        shader.SetBuffer(0, "Values", buffer);
    }

    void Update()
    {
        for (int i = 0; i < Dispatches; i++)
        {
            int amount = random.Next();
            shader.SetInt(amountID, amount);
            shader.Dispatch(0, Count / GroupSize, 1, 1);
            factor *= 3;
            sum = sum * 3 + amount;
        }
        buffer.GetData(values);
    }

    // Gives the microseconds for each frame.
    static double RunFrames(Player player, double seconds)
    {
        double start = Time.realtimeSinceStartupAsDouble;
        int before = Time.frameCount;
        player.RunUntil(() => Time.realtimeSinceStartupAsDouble >= start + seconds);
        return (Time.realtimeSinceStartupAsDouble - start) / (Time.frameCount - before) * 1e6;
    }

    // Takes an address, the shader and a number of seconds.
    static void Main(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        using (var player = new Player(arguments[0]))
        {
            Frame frame = player.Add<Frame>(new { shader = Assets.LoadComputeShader(arguments[1]) });
            player.Run(frames: 3); // compiles the kernel and the methods
            RunFrames(player, double.Parse(arguments[2])); // to warm up
            Console.WriteLine($"{{\"us\": {RunFrames(player, double.Parse(arguments[2])):F2} }}");
            if (!frame.values.SequenceEqual(frame.first.Select(value => value * frame.factor + frame.sum)))
            {
                throw new InvalidOperationException("a result is wrong");
            }
        }
    }
}
