// A connection to a daemon, and the making of the objects that belong to it.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Kiln
{
    /// <summary>How to reach a daemon. Each default is libkiln's.</summary>
    public sealed class ConnectOptions
    {
        /// <summary>"unix:PATH" or "tcp:HOST:PORT".</summary>
        public string Address { get; set; }

        /// <summary>TCP needs a token: its text, or else <see cref="TokenFile"/>.</summary>
        public string Token { get; set; }
        public string TokenFile { get; set; }
        public TimeSpan ConnectTimeout { get; set; }
        public TimeSpan ReadTimeout { get; set; }

        /// <summary>Whether to start a daemon if no address is given and none is running.</summary>
        public bool StartDaemon { get; set; } = true;
    }

    /// <summary>What the daemon says of itself and its device.</summary>
    public sealed class DaemonInfo
    {
        internal DaemonInfo(Native.Info info)
        {
            Version = Native.Text(info.Version);
            Address = Native.Text(info.Address);
            DeviceName = Native.Text(info.DeviceName);
            DeviceType = Native.Text(info.DeviceType);
            Driver = Native.Text(info.Driver);
            DeviceMemory = (long)info.DeviceMemory;
            LargestBinding = (long)info.LargestBinding;
            BindingAlignment = (int)info.BindingAlignment;
            SubgroupSize = (int)info.SubgroupSize;
            MemoryUsed = (long)info.MemoryUsed;
            Jobs = (long)info.Jobs;
        }

        public string Version { get; }
        public string Address { get; }
        public string DeviceName { get; }
        public string DeviceType { get; }
        public string Driver { get; }
        public long DeviceMemory { get; }
        public long LargestBinding { get; }
        public int BindingAlignment { get; }
        public int SubgroupSize { get; }

        /// <summary>The bytes in all clients' buffers.</summary>
        public long MemoryUsed { get; }

        /// <summary>How many jobs have finished since the engine started.</summary>
        public long Jobs { get; }
    }

    /// <summary>
    /// A connection to a daemon. Any thread may use it and its objects; calls take turns, so one that
    /// blocks holds up the others. Disposing it fails pending tasks and frees all its objects.
    /// </summary>
    public sealed unsafe class Connection : IDisposable
    {
        const int NamedBuffer = 0;

        // Guards every call into libkiln, whose clients serve one thread at a time.
        internal readonly object Gate = new object();
        internal readonly RunQueue Runs;
        IntPtr handle;

        public Connection(string address = null) : this(new ConnectOptions { Address = address })
        {
        }

        public Connection(ConnectOptions options)
        {
            Runs = new RunQueue(this);
            using (var strings = new NativeStrings())
            {
                var desc = new Native.ConnectDesc
                {
                    StructSize = (IntPtr)sizeof(Native.ConnectDesc),
                    Address = strings.Add(options.Address),
                    Token = strings.Add(options.Token),
                    TokenFile = strings.Add(options.TokenFile),
                    ConnectTimeoutMs = checked((uint)options.ConnectTimeout.TotalMilliseconds),
                    ReadTimeoutMs = checked((uint)options.ReadTimeout.TotalMilliseconds),
                    Flags = options.StartDaemon ? Native.StartDaemon : 0,
                };
                Status status = Native.kiln_connect(ref desc, out handle);
                if (status != Status.Ok)
                {
                    KilnException failure = Failure(status);
                    Dispose();
                    throw failure;
                }
            }
        }

        internal bool IsOpen => handle != IntPtr.Zero;

        internal IntPtr Handle
        {
            get
            {
                if (!IsOpen)
                {
                    throw new ObjectDisposedException(nameof(Connection));
                }
                return handle;
            }
        }

        KilnException Failure(Status status) => new KilnException(status, Native.Text(Native.kiln_message(handle)));

        internal void Check(Status status)
        {
            if (status != Status.Ok)
            {
                throw Failure(status);
            }
        }

        public DaemonInfo GetInfo()
        {
            lock (Gate)
            {
                Native.Info* info;
                Check(Native.kiln_get_info(Handle, out info));
                return new DaemonInfo(*info);
            }
        }

        /// <summary>Makes a buffer of zeros.</summary>
        /// <param name="size">Its size in bytes.</param>
        /// <param name="stride">If not 0, a kernel whose elements have another size refuses it.</param>
        /// <param name="shared">Puts it in this process's memory: see <see cref="GpuBuffer.AsSpan"/>.</param>
        public GpuBuffer CreateBuffer(long size, int stride = 0, bool shared = false)
        {
            return Create(new Native.BufferDesc
            {
                Size = checked((ulong)size),
                Stride = checked((uint)stride),
                Shared = Convert.ToByte(shared),
            });
        }

        /// <summary>Makes a buffer of <paramref name="count"/> elements, all zero.</summary>
        public GpuBuffer CreateBuffer<T>(int count, bool shared = false) where T : struct
        {
            int stride = Elements<T>.Size;
            return CreateBuffer((long)count * stride, stride, shared);
        }

        /// <summary>Makes a buffer that holds a copy of <paramref name="data"/>.</summary>
        public GpuBuffer CreateBuffer<T>(T[] data) where T : struct
        {
            GpuBuffer buffer = CreateBuffer<T>(data.Length);
            buffer.Write(data);
            return buffer;
        }

        /// <summary>Makes a texture of zeros, of a format such as "rgba8". 0 mips means all.</summary>
        public GpuBuffer CreateTexture(
            TextureKind kind, string format, int width, int height = 1, int depth = 1, int mips = 1)
        {
            using (var strings = new NativeStrings())
            {
                return Create(new Native.BufferDesc
                {
                    Texture = kind,
                    Format = strings.Add(format),
                    Width = checked((uint)width),
                    Height = checked((uint)height),
                    Depth = checked((uint)depth),
                    Mips = mips == 0 ? Native.AllMips : checked((uint)mips),
                });
            }
        }

        GpuBuffer Create(Native.BufferDesc desc)
        {
            desc.StructSize = (IntPtr)sizeof(Native.BufferDesc);
            lock (Gate)
            {
                Check(Native.kiln_buffer_create(Handle, ref desc, out IntPtr buffer));
                return new GpuBuffer(this, buffer);
            }
        }

        /// <summary>Opens a buffer that this or another program has published.</summary>
        public GpuBuffer OpenBuffer(string name)
        {
            lock (Gate)
            {
                Check(Native.kiln_buffer_open(Handle, name, out IntPtr buffer));
                return new GpuBuffer(this, buffer);
            }
        }

        /// <summary>Takes a buffer's name away. Programs that have the buffer open keep it.</summary>
        public void RemoveBuffer(string name)
        {
            lock (Gate)
            {
                Check(Native.kiln_named_remove(Handle, NamedBuffer, name));
            }
        }

        /// <summary>Has the daemon compile a GLSL, HLSL or SPIR-V file.</summary>
        public Kernel LoadKernel(string path, string entry = null) =>
            LoadKernel(new KernelSource { Path = path, Entry = entry });

        public Kernel LoadKernel(KernelSource source)
        {
            using (var strings = new NativeStrings())
            {
                Native.KernelDesc desc = source.Describe(strings);
                lock (Gate)
                {
                    Check(Native.kiln_kernel_load(Handle, ref desc, out IntPtr kernel));
                    return new Kernel(this, kernel);
                }
            }
        }

        /// <summary>The names of a file's kernels, in the file's order.</summary>
        public IReadOnlyList<string> ListKernels(KernelSource source) => List(source, Native.kiln_kernel_entries);

        /// <summary>The paths of a file and of those that it includes.</summary>
        public IReadOnlyList<string> ListFiles(KernelSource source) => List(source, Native.kiln_kernel_files);

        delegate Status Lister(IntPtr client, ref Native.KernelDesc desc, Native.NameFunction visit, IntPtr user);

        List<string> List(KernelSource source, Lister list)
        {
            var names = new List<string>();
            using (var strings = new NativeStrings())
            {
                Native.KernelDesc desc = source.Describe(strings);
                lock (Gate)
                {
                    Check(list(Handle, ref desc, (user, name) => names.Add(Native.Text(name)), IntPtr.Zero));
                }
            }
            return names;
        }

        public Job CreateJob() => new Job(this);

        public void Dispose()
        {
            lock (Gate)
            {
                Native.kiln_close(handle);
                handle = IntPtr.Zero;
            }
        }
    }

    /// <summary>An object that belongs to a connection. It may be disposed while jobs use it.</summary>
    public abstract class ConnectionObject : IDisposable
    {
        IntPtr handle;

        internal ConnectionObject(Connection connection, IntPtr handle)
        {
            if (handle == IntPtr.Zero)
            {
                throw new OutOfMemoryException();
            }
            Connection = connection;
            this.handle = handle;
        }

        public Connection Connection { get; }

        internal virtual bool IsAlive => handle != IntPtr.Zero && Connection.IsOpen;

        // Valid while the connection's gate is held.
        internal IntPtr Handle
        {
            get
            {
                if (!IsAlive)
                {
                    throw new ObjectDisposedException(GetType().Name);
                }
                return handle;
            }
        }

        internal abstract void Destroy(IntPtr live);

        public virtual void Dispose()
        {
            lock (Connection.Gate)
            {
                if (IsAlive)
                {
                    Destroy(handle);
                }
                handle = IntPtr.Zero;
            }
        }
    }

    static class Elements<T> where T : struct
    {
        // As an array lays it out, which Marshal.SizeOf does not always give.
        public static readonly int Size = MemoryMarshal.AsBytes(new Span<T>(new T[1])).Length;

        // The first byte, to pin. It casts one element, since all may have more bytes than a span can.
        public static ref byte Start(ReadOnlySpan<T> data)
        {
            return ref MemoryMarshal.GetReference(MemoryMarshal.AsBytes(data.Slice(0, Math.Min(1, data.Length))));
        }
    }
}
