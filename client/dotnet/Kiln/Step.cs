// The arguments of a job's step.
using System;
using System.Collections.Generic;

namespace Kiln
{
    /// <summary>A box of a texture's texels. Z counts layers too.</summary>
    public struct Box
    {
        public readonly int X, Y, Z, Width, Height, Depth;

        public Box(int x, int y, int z, int width, int height, int depth)
        {
            X = x;
            Y = y;
            Z = z;
            Width = width;
            Height = height;
            Depth = depth;
        }

        public int Count => checked(Width * Height * Depth);
    }

    /// <summary>
    /// A step of a job. Each method gives it an argument by name, or changes the one that has the name,
    /// and returns the step. The daemon converts numbers, and refuses one that does not fit.
    /// </summary>
    public sealed unsafe class Step
    {
        static readonly Dictionary<Type, ScalarType> scalarTypes = new Dictionary<Type, ScalarType> {
        { typeof(sbyte), ScalarType.Int8 }, { typeof(byte), ScalarType.UInt8 },
        { typeof(short), ScalarType.Int16 }, { typeof(ushort), ScalarType.UInt16 },
        { typeof(int), ScalarType.Int32 }, { typeof(uint), ScalarType.UInt32 },
        { typeof(long), ScalarType.Int64 }, { typeof(ulong), ScalarType.UInt64 },
        { typeof(float), ScalarType.Float32 }, { typeof(double), ScalarType.Float64 },
    };

        readonly Job job;
        readonly IntPtr handle; // NULL after a mistake, which the job reports when it is run

        internal Step(Job job, IntPtr handle)
        {
            this.job = job;
            this.handle = handle;
        }

        object Gate => job.Connection.Gate;

        // Reading the job's handle throws if the job, and so this step, has been freed.
        IntPtr Handle => job.Handle == IntPtr.Zero ? IntPtr.Zero : handle;

        public Step Bind(string name, GpuBuffer buffer, long offset = 0, long size = Job.Rest)
        {
            lock (Gate)
            {
                Native.kiln_step_bind_range(Handle, name, buffer.Handle, offset, size);
            }
            return this;
        }

        /// <summary>Binds a box of a texture, as the "from" or "to" of a transfer.</summary>
        public Step Bind(string name, GpuBuffer texture, Box box)
        {
            lock (Gate)
            {
                IntPtr argument = Native.kiln_step_bind_range(Handle, name, texture.Handle, 0, Job.Rest);
                int* numbers = stackalloc int[6];
                *(Box*)numbers = box;
                Native.kiln_argument_crop(argument, numbers, numbers + 3);
            }
            return this;
        }

        public Step Set(string name, bool value) => Set(name, Convert.ToInt32(value));

        /// <summary>Sets a built-in's choice, or a sampler such as "linear_repeat".</summary>
        public Step Set(string name, string value)
        {
            lock (Gate)
            {
                Native.kiln_step_set_text(Handle, name, value);
            }
            return this;
        }

        /// <summary>Sets a scalar, a vector, a matrix row by row, or an array without padding.</summary>
        public Step Set<T>(string name, params T[] values) where T : struct => Set(name, new ReadOnlySpan<T>(values));

        public Step Set<T>(string name, ReadOnlySpan<T> values) where T : struct
        {
            if (!scalarTypes.TryGetValue(typeof(T), out ScalarType type))
            {
                throw new ArgumentException($"'{name}' takes numbers, and {typeof(T).Name} is not a type of number");
            }
            fixed (byte* start = &Elements<T>.Start(values))
            {
                Set(name, type, start, values.Length);
            }
            return this;
        }

        // Returns the argument, which kiln_argument_set can change with no look-up.
        internal IntPtr Set(string name, ScalarType type, byte* values, int count)
        {
            lock (Gate)
            {
                return Native.kiln_step_set(Handle, name, type, values, (IntPtr)count);
            }
        }
    }
}
