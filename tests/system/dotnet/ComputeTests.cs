// Shaders, buffers, command buffers and readbacks.
using System;
using System.Collections.Generic;
using System.Linq;
using Unity.Collections;
using UnityEngine;
using UnityEngine.Rendering;
using static Check;

static class ComputeTests
{
    static ComputeShader Adder(out ComputeBuffer values)
    {
        var shader = Resources.Load<ComputeShader>("Tools/Add");
        values = new ComputeBuffer(4, sizeof(int));
        shader.SetBuffer(0, "Values", values);
        return shader;
    }

    static Vector4[] Report(ComputeShader shader)
    {
        using (var seen = new ComputeBuffer(6, 16))
        {
            shader.SetBuffer(0, "Seen", seen);
            shader.Dispatch(0, 1, 1, 1);
            return Contents<Vector4>(seen);
        }
    }

    public static void ValuesFollowConstantBufferPacking()
    {
        ComputeShader shader = Load("Buffers");
        shader.SetVector("Pair", new Vector4(1, 2, 3, 4));
        shader.SetInt("Mask", -1);
        shader.SetBool("Flag", true);
        shader.SetInts("Triple", 5, -6, 7);
        shader.SetFloats("Weights", 1, 0, 0, 0, 2, 0, 0, 0, 3);
        shader.SetMatrix("Move", Matrix4x4.TRS(new Vector3(1, 2, 3), Quaternion.Euler(0, 90, 0), Vector3.one * 2));
        shader.SetMatrix("Rows", Matrix4x4.Translate(new Vector3(9, 0, 0)));
        shader.SetVectorArray("Points", new[] { Vector4.one, new Vector4(4, 5, 6, 7), Vector4.one });
        shader.SetFloat("Unknown", 1);
        Vector4[] seen = Report(shader);
        Same(seen.Take(3), new Vector4(1, 2, 15, 1), new Vector4(5, -6, 7), new Vector4(1, 2, 3));
        Near(new Vector4(1, 2, 1, 1), seen[3]);
        Equal(new Vector4(4, 5, 6, 9), seen[4]);
    }

    public static void GlobalsYieldToAShadersOwnValues()
    {
        ComputeShader shader = Load("Buffers");
        Shader.SetGlobalVector("Member", Vector4.one);
        Shader.SetGlobalInt("Pair", 3);
        Equal((Vector4.one, 3f), (Report(shader)[5], Report(shader)[0].x));
        shader.SetVector("Member", Vector4.one * 2);
        Equal(Vector4.one * 2, Report(shader)[5]);
        var block = new GraphicsBuffer(GraphicsBuffer.Target.Constant, 1, 16);
        block.SetData(new List<float> { 5, 6, 7, 8 });
        shader.SetConstantBuffer("Block", block, 0, 16);
        Equal(new Vector4(5, 6, 7, 8), Report(shader)[5]);
    }

    public static void KeywordsChooseVariants()
    {
        ComputeShader shader = Adder(out ComputeBuffer values);
        shader.SetInt("Amount", 10);
        shader.Dispatch(0, 1, 1, 1);
        Shader.EnableKeyword("TWICE");
        Shader.EnableKeyword("MINUS"); // a local keyword, which this does not reach
        shader.Dispatch(0, 1, 1, 1);
        Equal(30, Contents<int>(values)[0]);
        Shader.DisableKeyword("TWICE");
        shader.EnableKeyword(new LocalKeyword(shader, "MINUS"));
        shader.Dispatch(0, 1, 1, 1);
        Equal(20, Contents<int>(values)[0]);
    }

    public static void CountersDriveIndirectDispatches()
    {
        ComputeShader shader = Load("Buffers"), adder = Adder(out ComputeBuffer values);
        var odd = new ComputeBuffer(8, 4, ComputeBufferType.Append);
        var groups = new ComputeBuffer(4, 4, ComputeBufferType.IndirectArguments);
        groups.SetData(new[] { 9, 0, 1, 1 });
        odd.SetCounterValue(0);
        shader.SetBuffer(shader.FindKernel("Gather"), "Odd", odd);
        shader.Dispatch(1, 2, 1, 1);
        ComputeBuffer.CopyCount(odd, groups, 4);
        adder.SetInt("Amount", 5);
        adder.DispatchIndirect(0, groups, 4);
        Same(Contents<int>(groups), 9, 1, 1, 1);
        Same(Contents<int>(values), 5, 5, 5, 5);
    }

    // From the third time on, these commands are a prepared job with changed values.
    public static void RepeatedCommandsTakeNewValuesAndData()
    {
        ComputeShader shader = Adder(out ComputeBuffer values);
        foreach (int amount in new[] { 1, 2, 3, 3, 2, 0, 1 })
        {
            values.SetData(new[] { 9, amount, 100 }, 1, 2, 2);
            shader.SetInt("Amount", amount);
            shader.Dispatch(0, amount == 2 ? 0 : 1, 1, 1);
            int added = amount == 2 ? 0 : amount;
            Same(Contents<int>(values).Skip(2), amount + added, 100 + added);
        }
    }

    public static void AFrameIsOneJob()
    {
        ComputeShader shader = Adder(out ComputeBuffer values);
        using (var observer = new Kiln.Connection())
        {
            long before = observer.GetInfo().Jobs;
            for (int i = 1; i <= 100; i++)
            {
                shader.SetInt("Amount", i);
                shader.Dispatch(0, 1, 1, 1);
            }
            Equal(before, observer.GetInfo().Jobs);
            Equal(5050, Contents<int>(values)[3]);
            Equal(before + 1, observer.GetInfo().Jobs);
        }
    }

    public static void ABufferMayBeReleasedRightAfterItsDispatch()
    {
        ComputeShader shader = Adder(out ComputeBuffer values);
        shader.SetInt("Amount", 4);
        shader.Dispatch(0, 1, 1, 1);
        AsyncGPUReadbackRequest request = AsyncGPUReadback.Request(values);
        values.Release();
        request.WaitForCompletion();
        Same(request.GetData<int>(), 4, 4, 4, 4);
        Throws<InvalidOperationException>("'Values'", () => shader.Dispatch(0, 1, 1, 1));
    }

    public static void CommandBuffersCopyValuesAndRunAgain()
    {
        ComputeShader shader = Adder(out ComputeBuffer values);
        var amounts = new[] { 7 };
        var commands = new CommandBuffer();
        commands.SetComputeIntParams(shader, "Amount", amounts);
        commands.DispatchCompute(shader, 0, 1, 1, 1);
        amounts[0] = 100;
        Equal(0, Contents<int>(values)[0]);
        Graphics.ExecuteCommandBuffer(commands);
        Graphics.ExecuteCommandBuffer(commands);
        Equal(14, Contents<int>(values)[0]);
    }

    public static void ReadbacksSeeTheirOwnMomentInOrder()
    {
        ComputeShader shader = Adder(out ComputeBuffer values);
        var seen = new List<int>();
        var output = new NativeArray<int>(4, Allocator.Persistent);
        shader.SetInt("Amount", 1);
        for (int i = 0; i < 3; i++)
        {
            shader.Dispatch(0, 1, 1, 1);
            AsyncGPUReadback.Request(values, 4, 8, request => seen.Add(request.GetData<int>()[0]));
        }
        AsyncGPUReadback.RequestIntoNativeArray(ref output, values);
        Same(seen);
        Player.Run(1);
        Same(seen, 1, 2, 3);
        Same(output, 3, 3, 3, 3);
    }

    public static void TheSanitizerAndPrintfReachAScript()
    {
        Player.Sanitize = "all";
        ComputeShader shader = Load("Buffers"), adder = Adder(out ComputeBuffer values);
        shader.SetInt("Mask", 7);
        shader.Dispatch(shader.FindKernel("Speak"), 1, 1, 1);
        Equal("the mask is 7\n", Warnings(() => Player.Run(1)));
        adder.Dispatch(0, 1, 1, 1);
        Throws<Kiln.FindingException>("Amount", () => Contents<int>(values));
    }

    public static void MistakesAreNamed()
    {
        ComputeShader shader = Adder(out ComputeBuffer values);
        Throws<ArgumentException>("it has: Add", () => shader.FindKernel("Sub"));
        Throws<ArgumentException>("leave a buffer", () => values.SetData(new int[5]));
        Throws<ArgumentException>("blittable", () => values.SetData(new bool[4]));
        Throws<ArgumentException>("stride of 12", () => new ComputeBuffer(4, 12).SetData(new Vector2[1]));
        shader.SetBuffer(0, "Values", new ComputeBuffer(4, 8));
        shader.SetFloat("Amount", 1);
        string warnings = Warnings(() => shader.Dispatch(0, 1, 1, 1));
        That(warnings.Contains("'Values' has a stride of 8 bytes, but the kernel's elements have 4"));
        That(warnings.Contains("use SetInt"));
        That(Resources.Load<ComputeShader>("Tools/Absent") == null);
    }
}
