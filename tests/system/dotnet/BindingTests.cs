// The Kiln assembly: libkiln's objects, tasks and errors.
using System;
using System.Linq;
using System.Threading.Tasks;
using Kiln;
using static Check;

static class BindingTests
{
    const string Scale = @"#version 450
        layout(local_size_x = 2) in;
        layout(binding = 0) buffer Values { vec2 values[]; };
        layout(push_constant) uniform P { float gain; };
        void main() { values[gl_GlobalInvocationID.x] *= gain; }";

    struct Pair
    {
        public float A, B;
    }

    static Kernel LoadScale(Connection gpu) => gpu.LoadKernel(new KernelSource { Text = Scale });

    public static void StructsGoThereAndBack()
    {
        using (var gpu = new Connection())
        {
            var pairs = new[] { new Pair { A = 1, B = 2 }, new Pair { A = 3, B = 4 } };
            GpuBuffer buffer = gpu.CreateBuffer(pairs);
            Job job = gpu.CreateJob();
            job.Dispatch(LoadScale(gpu), 2).Bind("values", buffer).Set("gain", 2.5);
            job.Read(buffer, pairs);
            job.Run();
            Equal(10f, pairs[1].B);
            Same(buffer.ToArray<float>(), 2.5f, 5, 7.5f, 10);
        }
    }

    public static void KernelsAndTexturesAreDescribed()
    {
        using (var gpu = new Connection())
        {
            Kernel kernel = LoadScale(gpu);
            Same(kernel.GroupSize, 2, 1, 1);
            Equal(("gain", ScalarType.Float32), (kernel.Parameters[0].Name, kernel.Parameters[0].Type));
            Equal((8, true), (kernel.Resources[0].Stride, kernel.Resources[0].Writable));
            GpuBuffer texture = gpu.CreateTexture(TextureKind.Texture2D, "rg16f", 8, 4, mips: 0);
            Equal((4, 4, 2, 32L), (texture.MipCount, texture.Mip(1).Width, texture.Mip(1).Height, texture.Mip(1).Size));
            Equal(Environment.GetEnvironmentVariable("KILN_ADDR"), gpu.GetInfo().Address);
        }
    }

    public static void SharedMemoryIsASpan()
    {
        using (var gpu = new Connection())
        {
            GpuBuffer buffer = gpu.CreateBuffer<Pair>(2, shared: true);
            buffer.AsSpan<float>().Fill(3);
            Job job = gpu.CreateJob();
            job.Dispatch(LoadScale(gpu), 2).Bind("values", buffer).Set("gain", 3);
            job.Run();
            Same(buffer.AsSpan<float>().ToArray(), 9, 9, 9, 9);
        }
    }

    public static void TasksCompleteByThemselvesAndFromManyThreads()
    {
        using (var gpu = new Connection())
        {
            Parallel.For(0, 4, thread =>
            {
                GpuBuffer buffer = gpu.CreateBuffer<uint>(1);
                var seen = new uint[1];
                Job job = gpu.CreateJob();
                Step fill = job.Fill(buffer, 0);
                job.Read(buffer, seen);
                job.Prepare();
                Task.WaitAll(Enumerable.Range(1, 50).Select(run =>
                {
                    fill.Set("value", run + thread);
                    return job.RunAsync();
                }).ToArray());
                Equal((uint)(50 + thread), seen[0]);
            });
        }
    }

    public static void NamesOutliveAConnection()
    {
        using (var gpu = new Connection())
        {
            gpu.CreateBuffer(new[] { 3, 1, 2 }).Publish("keys");
        }
        using (var gpu = new Connection())
        {
            GpuBuffer keys = gpu.OpenBuffer("keys");
            Job job = gpu.CreateJob();
            job.Builtin("sort").Bind("input", keys).Bind("output", keys).Set("type", "int32");
            job.Run();
            Same(keys.ToArray<int>(), 1, 2, 3);
            gpu.RemoveBuffer("keys");
            Equal(Status.NotFound, Throws<KilnException>("keys", () => gpu.OpenBuffer("keys")).Status);
        }
    }

    public static void FailuresHaveKilnsMessages()
    {
        var gpu = new Connection();
        var broken = new KernelSource { Path = "größe.comp", Text = "#version 450\nnonsense" };
        Equal(Status.BadShader, Throws<KilnException>("größe.comp:2", () => gpu.LoadKernel(broken)).Status);
        Job job = gpu.CreateJob();
        job.Dispatch(LoadScale(gpu), 2);
        Throws<KilnException>("values", () => job.Run());
        Throws<KilnException>("values", () => job.RunAsync().GetAwaiter().GetResult());
        GpuBuffer buffer = gpu.CreateBuffer(4);
        Equal(Status.OutOfRange, Throws<KilnException>("", () => buffer.Write(new int[2])).Status);
        gpu.Dispose();
        Throws<ObjectDisposedException>("", () => buffer.ToArray<int>());
        buffer.Dispose();
    }

    public static void AFindingIsThrownAfterTheReads()
    {
        using (var gpu = new Connection())
        {
            var values = new[] { new Pair { A = 1, B = 2 } };
            GpuBuffer buffer = gpu.CreateBuffer(values);
            Kernel kernel = gpu.LoadKernel(new KernelSource { Path = "a.comp", Text = Scale, Sanitize = "all" });
            Job job = gpu.CreateJob();
            job.Dispatch(kernel, 2).Bind("values", buffer).Set("gain", 3);
            job.Read(buffer, values);
            Finding found = Throws<FindingException>("a.comp:5", () => job.Run()).Result.Findings.Single();
            Equal(("out_of_range", 5, 1u), (found.Kind, found.Line, found.Thread.X));
            Equal(6f, values[0].B);
        }
    }

    public static void TcpTakesAToken()
    {
        var options = new ConnectOptions
        {
            Address = Environment.GetEnvironmentVariable("TCP_ADDR"),
            TokenFile = "token"
        };
        using (var gpu = new Connection(options))
        {
            Same(gpu.CreateBuffer(new[] { 7L, 8L }).ToArray<long>(), 7, 8);
        }
        Throws<KilnException>("token", () => new Connection(options.Address).Dispose());
    }
}
